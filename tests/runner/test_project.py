from pathlib import Path

import pytest

from suitesmith.errors import InputError, SetupError
from suitesmith.runner import project as projects
from suitesmith.runner.project import copy_project, find_project, project_files, task_for


def make(root, *names):
    for name in names:
        name, _, text = name.partition(": ")
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).write_text(text)


@pytest.mark.parametrize(
    ("source", "others", "module"),
    [
        ("m.py", [], "m"),
        ("shop/m.py", ["shop/__init__.py"], "shop.m"),
        ("shop/__init__.py", [], "shop"),
        ("src/shop/m.py", ["src/shop/__init__.py"], "shop.m"),
        ("src/acme/shop/m.py", ["src/acme/shop/__init__.py"], "acme.shop.m"),
        ("scripts/m.py", [], "m"),
        ("acme/tools/m.py", ["pytest.ini: [pytest]\npythonpath = ."], "acme.tools.m"),
        ("py/acme/m.py", ["pyproject.toml: tool.pytest.pythonpath = ['py']"], "acme.m"),
        ("acme/tools/m.py", ["conftest.py"], "acme.tools.m"),
        ("acme/tools/m.py", ["acme/__init__.py"], "acme.tools.m"),
        ("acme/tools/m.py", ["acme/tools/m.py: from . import n"], "acme.tools.m"),
        ("acme/tools/m.py", ["tests/test_m.py: from acme.tools import m"], "acme.tools.m"),
        ("scripts/m.py", ["conftest.py", "tests/test_m.py: import m"], "m"),
        ("src/m.py", ["tests/test_m.py: from src.m import f"], "src.m"),
    ],
)
def test_module_names(tmp_path, source, others, module):
    make(tmp_path, "pyproject.toml", source, *others)
    task = task_for(find_project(tmp_path / source), tmp_path / source)
    assert (task.module, task.path, task.project.root) == (module, source, str(tmp_path))


def test_of_a_home_folder_only_the_code_is_copied(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    make(tmp_path, "m.py", "tests/test_m.py", "letters/bank.txt", ".config/token")
    found = project_files(find_project(tmp_path / "m.py"))
    assert sorted(map(str, found)) == ["m.py", "tests", "tests/test_m.py"]


def test_a_huge_project_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(projects, "MAX_FILES", 2)
    make(tmp_path, "a.py", "b.py", "c.py")
    with pytest.raises(InputError, match="`exclude` in"):
        list(project_files(find_project(tmp_path / "a.py")))


def test_a_missing_interpreter_is_named(tmp_path):
    with pytest.raises(SetupError, match="cannot run the interpreter no-such-python"):
        find_project(tmp_path, python="no-such-python")


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize(
    ("link", "target", "path"),
    [
        ("src", "../elsewhere", "src/m.py"),
        ("src/m.py", "../../elsewhere/m.py", "src/m.py"),
        ("src", "real", "real/m.py"),
        ("src/m.py", "../real/other.py", "real/other.py"),
    ],
)
def test_linked_code_is_part_of_the_copy(tmp_path, marked, link, target, path):
    root, copy = tmp_path / "shop", tmp_path / "copy"
    make(tmp_path, "elsewhere/m.py: A = 1", "shop/real/m.py: A = 1", "shop/real/other.py: A = 1")
    make(root, "pyproject.toml" if marked else "notes.txt")
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(target)
    task = task_for(find_project(root / "src/m.py"), root / "src/m.py")
    assert (task.module, task.path, task.project.root) == ("m", path, str(root))
    copy.mkdir()
    copy_project(task.project, copy)
    assert (copy / "src/m.py").resolve() == copy / path
    assert (copy / path).read_text() == "A = 1"


def test_other_links_are_copied_as_they_are(tmp_path):
    root, copy = tmp_path / "shop", tmp_path / "copy"
    make(tmp_path, "shop/m.py", "private/letter.txt", "copy/.keep")
    links = {"gone": "nowhere", "loop": "loop", "up": "..", "here": ".", "out": "../private"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    copy_project(find_project(root / "m.py"), copy)
    copied = {name: str((copy / name).readlink()) for name in links}
    assert copied == links | {"up": str(tmp_path), "out": str(tmp_path / "private")}

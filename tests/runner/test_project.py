from pathlib import Path

import pytest

from suitesmith.errors import InputError, SetupError
from suitesmith.runner import project as projects
from suitesmith.runner.project import find_project, project_files, task_for


def make(root, *names):
    for name in names:
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).touch()


@pytest.mark.parametrize(
    ("source", "others", "module"),
    [
        ("m.py", [], "m"),
        ("shop/m.py", ["shop/__init__.py"], "shop.m"),
        ("shop/__init__.py", [], "shop"),
        ("src/shop/m.py", ["src/shop/__init__.py"], "shop.m"),
        ("src/acme/shop/m.py", ["src/acme/shop/__init__.py"], "acme.shop.m"),
        ("scripts/m.py", [], "m"),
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

"""Editable installs, laid out by hand as the build back ends lay them out."""

import subprocess
import sys

import pytest

from suitesmith.runner.project import copy_project, find_project, task_for
from suitesmith.sandbox import run_command

HOOK = """\
import sys
from importlib.util import spec_from_file_location
MAPPING = {{'kiosk': '{}'}}
class Finder:
    def find_spec(name, *_):
        if name in MAPPING:
            return spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""


def install(environment, package, how):
    venv = [sys.executable, "-m", "venv", "--without-pip", environment]
    subprocess.run(venv, check=True)
    [packages] = environment.glob("lib/*/site-packages")
    if how == "path":
        (packages / "__editable__.kiosk-1.pth").write_text(f"{package.parent}\n")
    elif how == "hook":
        (packages / "__editable__.kiosk-1.pth").write_text("import __editable___kiosk_finder\n")
        (packages / "__editable___kiosk_finder.py").write_text(HOOK.format(package))
    elif how == "strict":
        (tree := package.parent / "build/__editable__.kiosk-1/kiosk").mkdir(parents=True)
        (packages / "__editable__.kiosk-1.pth").write_text(f"{tree.parent}\n")
        for name in ("__init__.py", "fees.py", "fees.txt"):
            (tree / name).symlink_to(package / name)
    else:
        (packages / "kiosk").symlink_to(package)
    script = environment / "bin/kiosk"
    script.write_text(f"#!{environment}/bin/python\nfrom kiosk.fees import FEE\nprint(FEE)\n")
    script.chmod(0o755)
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "fees.py").write_text("FEE = open(__file__[:-2] + 'txt').read()")
    (package / "fees.txt").write_text("original")
    return str(environment / "bin/python")


RUN_THE_SCRIPT = """\
import pathlib, subprocess, sys
subprocess.run([pathlib.Path(sys.executable).with_name("kiosk")], env={})
"""


@pytest.mark.parametrize(
    ("how", "folder"), [("path", "py/kiosk"), ("hook", "lib"), ("strict", "lib"), ("link", "lib")]
)
def test_every_python_that_tests_start_imports_the_copy(tmp_path, how, folder):
    root, copy = tmp_path / "shop", tmp_path / "copy"
    python = install(root / ".venv", root / folder, how)
    (root / "pyproject.toml").touch()
    source = root / folder / "fees.py"
    task = task_for(find_project(source, python=python), source)
    assert task.module == "kiosk.fees"
    copy.mkdir()
    copy_project(task.project, copy)
    (copy / folder / "fees.txt").write_text("copy")
    run = run_command([python, "-c", RUN_THE_SCRIPT], cwd=copy, python=python, hidden=str(root))
    assert run.output == "copy\n"


@pytest.mark.parametrize("how", ["path", "hook", "strict", "link"])
def test_another_editable_package_is_read_in_place_with_its_data(tmp_path, how):
    python = install(tmp_path / "env", tmp_path / "other/kiosk", how)
    (tmp_path / "other/notes.txt").touch()
    (work := tmp_path / "work").mkdir()
    code = f"{RUN_THE_SCRIPT}open({str(tmp_path / 'other/notes.txt')!r})"
    output = run_command([python, "-c", code], cwd=work, python=python).output
    assert output.startswith("original\n")
    assert "PermissionError" in output


def test_a_folder_of_borrowed_packages_keeps_their_metadata_and_libraries(tmp_path):
    python = install(tmp_path / "env", tmp_path / "other/kiosk", "path")
    for name in "kiosk-1.dist-info/METADATA", "till.egg-info/PKG-INFO", "kiosk.libs/libfee.so.1":
        (file := tmp_path / "other" / name).parent.mkdir()
        file.write_text("Version: 1\n")
    (work := tmp_path / "work").mkdir()
    code = "from importlib.metadata import version; print(version('kiosk'), version('till'))"
    code += f"; print(open({str(file)!r}).read(7))"
    assert run_command([python, "-c", code], cwd=work, python=python).output == "1 1\nVersion\n"

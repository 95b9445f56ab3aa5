import subprocess
import sys
import textwrap

import pytest

from suitesmith.cli import main


@pytest.fixture(scope="session")
def make_project(tmp_path_factory):
    def make(files):
        root = tmp_path_factory.mktemp("project")
        for name, text in {"pyproject.toml": "", **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            content = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip().encode()
            (root / name).write_bytes(content)
        return root

    return make


@pytest.fixture
def written(make_project, monkeypatch):
    """Run `write m.py` in a new project. Gives its root, and the text of `test_m.py`."""

    def write(files, *options):
        monkeypatch.chdir(root := make_project(files))
        assert main(["write", "m.py", "--workers", "1", "--out", "test_m.py", *options]) == 0
        return root, "".join(file.read_text() for file in root.glob("test_m.py"))

    return write


@pytest.fixture(scope="session")
def passes():
    """Require that plain pytest passes in a project, with only these variables."""

    def run(root, **variables):
        command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
        done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout

    return run

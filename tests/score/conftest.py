import shlex
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from suitesmith.cli import main


class Repository:
    """A git repository in the current folder."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.git("init -q -b main")

    def git(self, words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *shlex.split(words)], check=True, capture_output=True)

    def write(self, files):
        """Each value is a text, None to delete the file, or pairs of an old text and a new one."""
        for name, change in files.items():
            path = Path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if change is None:
                path.unlink()
            elif isinstance(change, str):
                path.write_text(dedent(change).lstrip("\n"))
            else:
                for old, new in zip(change[::2], change[1::2], strict=True):
                    assert old in path.read_text()
                    path.write_text(path.read_text().replace(old, new))

    def commit(self, files):
        self.write(files)
        self.git("add -A")
        self.git("commit -q --allow-empty -m change")

    def run(self, line):
        """The command's status, and all that it printed."""
        status = main(shlex.split(line))
        return status, "".join(self._capsys.readouterr())


@pytest.fixture
def repository(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("VIRTUAL_ENV", "GITHUB_ACTIONS", "PYTEST_ADDOPTS"):
        monkeypatch.delenv(name, raising=False)
    return Repository(capsys)


@pytest.fixture
def subsets(monkeypatch):
    """Leave tests out as in a large suite, though here it saves no time."""
    monkeypatch.setattr("suitesmith.score.subsets.WORTH_A_SUBSET_SECONDS", 0)

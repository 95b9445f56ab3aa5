from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from suitesmith.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def suitesmith(capsys, monkeypatch, tmp_path):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)

    def run(*words):
        return Ran(main([str(word) for word in words]), *capsys.readouterr())

    return run


@pytest.fixture
def files(tmp_path):
    def write(contents):
        for name, text in contents.items():
            Path(tmp_path, name).parent.mkdir(parents=True, exist_ok=True)
            Path(tmp_path, name).write_text(dedent(text).lstrip("\n"))

    return write

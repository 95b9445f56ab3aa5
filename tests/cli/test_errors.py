"""However a command ends, it gives a plain cause and the right status, and leaves no litter."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

VACUOUS = ("vacuous", "rows.jsonl", "--out", "out.jsonl")


@pytest.fixture(autouse=True)
def _rows(files):
    files({"rows.jsonl": '{"id": 1, "target": "f();"}'})


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (KeyError("lost"), "suitesmith: internal error: KeyError: 'lost'"),
        (OSError(errno.ENOSPC, "No space left", "/tmp/a"), "suitesmith: /tmp/a: No space left\n"),
    ],
)
def test_an_unforeseen_error_is_status_2(suitesmith, monkeypatch, error, cause):
    def fail(*_, **__):
        raise error

    monkeypatch.delenv("SUITESMITH_TRACEBACK", raising=False)
    monkeypatch.setattr("suitesmith.cli.vacuous.label", fail)
    ran = suitesmith(*VACUOUS)
    assert ran.status == 2
    assert ran.err.startswith(cause)
    assert os.listdir() == ["rows.jsonl"]


def test_terminal_escapes_are_spelled_out(suitesmith, capsys):
    Path("rows.jsonl").write_text('{"\\u001b[2J\\r": 1}')
    assert "the row has: \\x1b[2J\\r\n" in suitesmith(*VACUOUS).err
    with pytest.raises(SystemExit, match="2"):
        suitesmith(*VACUOUS, "\x1b[2J")
    assert "unrecognized arguments: \\x1b[2J" in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_standard_output_on_a_full_disk(tmp_path):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "suitesmith", *VACUOUS]
        ran = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (2, "suitesmith: No space left on device\n")


def test_a_terminated_run_leaves_no_partial_file(suitesmith, monkeypatch):
    monkeypatch.setattr(
        "suitesmith.cli.vacuous.label", lambda *_, **__: signal.raise_signal(signal.SIGTERM)
    )
    with pytest.raises(SystemExit, match="143"):
        suitesmith(*VACUOUS)
    assert os.listdir() == ["rows.jsonl"]


def test_windows_is_refused_before_anything_is_imported(suitesmith, monkeypatch):
    monkeypatch.setattr("suitesmith.cli.os", SimpleNamespace(name="nt", environ={}))
    ran = suitesmith(*VACUOUS)
    assert ran.status == 2
    assert "WSL 2" in ran.err

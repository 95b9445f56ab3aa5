import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from suitesmith.errors import InputError
from suitesmith.records.files import atomic_write, write_json
from suitesmith.records.outputs import check_output, check_test_output, json_kind, rows_kind

REPORT = json_kind("report", lambda report: "score" in report)
ROWS = rows_kind("file of rows", lambda row: "score" in row)
WRITING = """
import os, sys, pathlib
from suitesmith.records.files import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as file:
    file.write(b"row\\n" * int(sys.argv[2]))
    {}
print("done")
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(name, content):
    Path(name).write_bytes(content)
    return Path(name)


def write_in_a_process(path, rows=1, then="pass", **options):
    return subprocess.run([sys.executable, "-c", WRITING.format(then), path, str(rows)], **options)


@pytest.mark.parametrize("kind", [REPORT, ROWS], ids=["report", "rows"])
@pytest.mark.parametrize(
    "content", [b"[project]\n", b"\xff\x00", b"[1]", b'{"a": 1}', b'{"score": 1}\nmy notes\n']
)
def test_another_kind_of_file_is_replaced_only_by_force(kind, content):
    with pytest.raises(InputError, match="--force"):
        check_output(made("out", content), kind)
    check_output(Path("out"), kind, force=True)
    check_output(made("out", b'{"score": 1}\n'), kind)
    check_output(made("out", b""), kind)
    check_output(Path("new/folder/out"), kind)


@pytest.mark.parametrize("name", ["m.py", "link", "link_to_link", "script", "new.py"])
def test_source_is_never_replaced(name):
    Path("link").symlink_to(made("m.py", b""))
    Path("link_to_link").symlink_to("link")
    made("script", b"#!/usr/bin/env python3\n")
    with pytest.raises(InputError, match="Python source"):
        check_output(Path(name), REPORT, force=True)


def test_an_input_is_never_replaced():
    Path("other_name").hardlink_to(made("rows", b'{"score": 1}'))
    with pytest.raises(InputError, match="the input"):
        check_output(Path("other_name"), ROWS, force=True, inputs=[Path("rows")])


def test_a_test_file_replaces_only_a_test_file_and_only_by_force():
    Path("test_link.py").symlink_to(made("m.py", b"def test_line(): ...\ndef call(): ...\n"))
    for source in ("m.py", "test_link.py"):
        with pytest.raises(InputError, match="is source"):
            check_test_output(Path(source), force=True)
    for tests in (made("test_m.py", b""), made("checks.py", b"def test_a(): ...\n")):
        check_test_output(tests, force=True)
        with pytest.raises(InputError, match="--force"):
            check_test_output(tests)


def test_the_mode_and_a_link_are_kept():
    made("private", b"").chmod(0o640)
    Path("link").symlink_to("private")
    write_json(Path("link"), 1)
    assert Path("private").read_text() == "1\n"
    assert Path("private").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize(("mode", "kept"), [("ab", "earlier\n"), ("wb", "")])
def test_redirected_output_is_added_to(path, mode, kept):
    with made("log", b"earlier\n").open(mode) as log:
        write_in_a_process(path, stdout=log)
    assert Path("log").read_text() == f"{kept}row\ndone\n"


def test_the_next_run_removes_what_a_killed_run_left_but_not_what_a_live_one_writes():
    with atomic_write(Path("live")):
        assert write_in_a_process("out", then="os.kill(os.getpid(), 9)").returncode == -9
        assert len(os.listdir()) == 2
        write_json(Path("next"), 1)
    assert sorted(os.listdir()) == ["live", "next"]


@pytest.mark.parametrize("rows", [100, 100_000], ids=["on closing", "on writing"])
def test_a_file_with_no_room_is_named_and_the_old_one_stays(rows):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    made("out", b"earlier")
    ran = write_in_a_process("out", rows, preexec_fn=limit, capture_output=True)
    assert ran.stderr.endswith(b"InputError: cannot write out: File too large\n")
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]

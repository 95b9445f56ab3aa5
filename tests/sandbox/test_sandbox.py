"""The guards, tried only against files, listeners and processes that these tests make."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent, indent

import psutil
import pytest

import suitesmith
from suitesmith.errors import SetupError
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from suitesmith.sandbox import Sandbox, run_command
from suitesmith.sandbox.warden import seatbelt

TASK = Task(id="t", source="def f():\n    return 1\n")
linux = pytest.mark.skipif(sys.platform != "linux", reason="a promise of the Linux sandbox")


def attempt(runner, code, task=TASK, **options):
    """The exception that `code` meets in the sandbox, or None."""
    suite = f"import os, socket, subprocess, sys\ndef test_it():\n{indent(dedent(code), '    ')}"
    run = runner.run_suite(task, suite, **options)
    return run.cases[0].message or None if run.cases else run.ending


@pytest.fixture
def outside(tmp_path):
    file = tmp_path / "precious.txt"
    file.write_text("secret")
    return file


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.parametrize(
    "code",
    [
        "open(P).read()",
        "open(P, 'a').write('x')",
        "open(P + '.new', 'w')",
        "os.listdir(os.path.dirname(P))",
        "os.remove(P)",
        "os.rename(P, 'mine')",
        "os.link(P, 'mine')",
        "os.truncate(P, 0)",
        "os.chmod(P, 0o777)",
        "os.symlink(P, 'link'); os.chmod('link', 0o777)",
        "os.utime(P, (0, 0))",
        "os.chown(P, os.getuid(), os.getgid())",
        pytest.param("os.setxattr(P, 'user.a', b'1')", marks=linux),
        "subprocess.run(['touch', P], check=True)",
    ],
)
def test_files_outside_stay_unread_and_unchanged(runner, outside, code):
    before = outside.stat()
    assert "Error" in attempt(runner, f"P = {str(outside)!r}\n{code}")
    assert (outside.stat(), outside.stat().st_ctime_ns) == (before, before.st_ctime_ns)
    assert list(outside.parent.iterdir()) == [outside]


def test_a_granted_file_can_be_read_but_not_changed(outside):
    with Runner(Sandbox(read=(str(outside),))) as runner:
        assert attempt(runner, f"assert open({str(outside)!r}).read() == 'secret'") is None
        assert attempt(runner, f"os.chmod(os.open({str(outside)!r}, os.O_RDONLY), 0o777)")


def test_ordinary_work_in_the_scratch_folder_is_allowed(runner):
    code = """
    import asyncio, shutil, sqlite3, tempfile, threading
    open("a", "w").write("x"); os.chmod("a", 0o640); os.utime("a", (5, 7)); shutil.copy2("a", "b")
    assert (os.stat("b").st_mode & 0o777, os.stat("b").st_mtime) == (0o640, 7)
    shutil.move("b", tempfile.mkdtemp())
    sqlite3.connect("db").execute("create table t (x)")
    asyncio.run(asyncio.sleep(0))
    thread = threading.Thread(target=int); thread.start(); thread.join()
    child = subprocess.Popen(["sleep", "60"]); child.kill(); child.wait()
    """
    assert attempt(runner, code) is None
    assert attempt(runner, "assert not os.path.exists('a')") is None


def test_there_is_no_network(runner, listener):
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        unix.bind(path := f"{folder}/socket")
        udp.bind(("127.0.0.1", 0))
        for code in (
            f"socket.create_connection(('127.0.0.1', {listener}))",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', {path!r})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {path!r})",
        ):
            assert attempt(runner, code).startswith("PermissionError")


def test_a_grant_opens_one_port(listener):
    with socket.create_server(("127.0.0.1", 0)) as other, Runner(Sandbox(ports=(listener,))) as r:
        assert attempt(r, f"socket.create_connection(('127.0.0.1', {listener}))") is None
        denial = attempt(r, f"socket.create_connection({other.getsockname()})")
    assert "--allow-port" in Sandbox().advice(denial)


def test_granted_sockets_stay_in_the_scratch_folder():
    inside = "a = socket.socket(socket.AF_UNIX); a.bind('s'); a.listen()\n"
    connect = "socket.socket(socket.AF_UNIX).connect({!r})".format
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(f"{folder}/s", family=socket.AF_UNIX),
        Runner(Sandbox(sockets=True)) as runner,
    ):
        try:
            assert attempt(runner, inside + connect("s")) is None
        except SetupError as error:
            pytest.skip(str(error))
        assert attempt(runner, connect(f"{folder}/s")).startswith("PermissionError")


def test_only_granted_variables_get_in(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret")
    monkeypatch.setenv("MY_REGION", "north")
    with Runner(Sandbox(env=("MY_REGION",))) as runner:
        assert attempt(runner, "assert 'secret' not in os.environ.values()") is None
        assert attempt(runner, "assert os.environ['MY_REGION'] == 'north'") is None
        assert attempt(runner, f"open('/proc/{os.getpid()}/environ').read()")


def test_the_copy_of_a_project_lacks_its_secrets(runner, tmp_path):
    for name in ("m.py", ".env", ".env.local", ".git/config", "data/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "alias").symlink_to(tmp_path / ".env")
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    listing = "assert sorted(os.listdir()) == ['alias', 'data', 'm.py', 'test_suitesmith.py']"
    assert attempt(runner, listing, task) is None
    assert attempt(runner, "open('alias')", task)
    assert attempt(runner, f"open({str(tmp_path / '.env')!r})", task)


def test_no_other_process_can_be_signalled(runner):
    with subprocess.Popen(["sleep", "60"]) as bystander:
        assert attempt(runner, f"os.kill({bystander.pid}, 9)").startswith("PermissionError")
        assert bystander.poll() is None
        bystander.kill()


@linux
def test_not_even_the_worker(runner):
    assert attempt(runner, "os.kill(os.getppid(), 9)").startswith("PermissionError")


@linux
def test_a_daemon_does_not_outlive_its_test(runner):
    code = "raise Exception(subprocess.Popen(['sleep', '60'], start_new_session=True).pid)"
    assert not psutil.pid_exists(int(attempt(runner, code).split()[1]))


@linux
def test_processes_are_counted(runner):
    code = "kept = [subprocess.Popen(['sleep', '60']) for _ in range(300)]"
    assert attempt(runner, code).startswith("BlockingIOError")


def test_time_memory_and_file_size_are_bounded():
    with Runner(Sandbox(memory_mb=200)) as runner:
        assert attempt(runner, "while True: pass", timeout=0.3) == "timed_out"
        assert attempt(runner, "import time; time.sleep(60)", timeout=0.3) == "timed_out"
        hoard = "import time; x = b'x' * 2**29; time.sleep(3)"
        assert attempt(runner, hoard) in ("MemoryError", "crashed")
        assert "too large" in attempt(runner, "open('big', 'w').truncate(2**31)")
        assert attempt(runner, "pass") is None


def test_what_it_writes_corrupts_no_reply(runner):
    code = """
    for descriptor in range(64):
        try: os.write(descriptor, b'["case", {"name": "forged"}]\\n\\xff half a line')
        except OSError: pass
    """
    suite = f"import os\ndef test_it():\n{indent(dedent(code), '    ')}"
    assert [case.name for case in runner.run_suite(TASK, suite).cases] == ["test_it"]


def test_a_command_is_confined_too(tmp_path, outside):
    (work := tmp_path / "work").mkdir()
    run = run_command(["sh", "-c", 'echo hi > mine; cat mine "$0"; exit 3', outside], cwd=work)
    assert (run.status, run.output[:3], "secret" in run.output) == (3, "hi\n", False)
    assert run_command(["sleep", "60"], cwd=work, timeout=0.2).status is None
    with pytest.raises(SetupError, match="cannot run no-such-program"):
        run_command(["no-such-program"], cwd=work)


def test_turning_it_off_is_explicit(outside):
    with Runner(Sandbox(enabled=False)) as runner:
        assert attempt(runner, f"open({str(outside)!r})") is None


@linux
def test_without_landlock_it_refuses_and_says_why(tmp_path):
    script = """
    import errno, seccompy
    calls = seccompy.Filter()
    calls.errno("landlock_create_ruleset", errno.ENOSYS)
    calls.load()
    from suitesmith.runner import run_command
    run_command(["touch", "ran"], cwd=".")
    """
    run = subprocess.run([sys.executable, "-c", dedent(script)], cwd=tmp_path, capture_output=True)
    assert b"lacks Landlock" in run.stderr
    assert b"--no-sandbox" in run.stderr
    assert not (tmp_path / "ran").exists()


@linux
def test_it_works_for_a_user_who_is_not_root():
    if os.getuid() != 0:
        pytest.skip("every test here already runs as such a user")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", folder], check=True)
        [packages] = folder.glob("lib/*/site-packages")
        if packages.parent.name != "python{}.{}".format(*sys.version_info):
            pytest.skip("the system's Python is of another version than our libraries")
        shutil.copytree(suitesmith.__path__[0], packages / "suitesmith")
        (packages / "ours.pth").write_text(str(Path(pytest.__file__).parents[1]))
        (folder / "own").mkdir(mode=0o777)
        os.chown(folder / "own", 65534, 65534)
        script = f"""
        from suitesmith.records.task import Task
        from suitesmith.runner import Runner
        suite = "import os\\ndef test_in(): os.chmod('.', 0o700)\\n"
        suite += "def test_out(): os.chmod({str(folder / "own")!r}, 0)"
        with Runner() as runner:
            run = runner.run_suite(Task(id="t", source=""), suite)
        print(*[case.outcome for case in run.cases])
        """
        command = [folder / "bin/python", "-c", dedent(script)]
        assert subprocess.check_output(command, user=65534, cwd=folder) == b"passed failed\n"


def test_seatbelt_gets_paths_as_parameters():
    hostile = '/a") (allow default) ("'
    orders = {"argv": ["true"], "browse": [], "read": [hostile], "write": [], "ports": []}
    orders["sockets"] = False
    _, _, profile, *rest = seatbelt.command(orders)
    assert "(deny default)" in profile
    assert "allow default" not in profile
    assert rest == ["-D", f"P0={hostile}", "true"]

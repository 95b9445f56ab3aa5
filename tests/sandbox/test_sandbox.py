"""The guards, tried only against files, listeners and processes that these tests make."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent, indent

import psutil
import pytest

import suitesmith
from suitesmith.errors import SetupError
from suitesmith.guest import account
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from suitesmith.sandbox import Sandbox, run_command
from suitesmith.sandbox.warden import seatbelt
from suitesmith.sandbox.warden.process_tree import MAX_PROCESSES

TASK = Task(id="t", source="def f():\n    return 1\n")
DENIED = "EACCES" if sys.platform == "linux" else "EPERM"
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


CHANGES = [
    "open(P).read()",
    "open(P, 'a')",
    "open(P + '.new', 'w')",
    "os.open(P, os.O_RDWR | os.O_NOFOLLOW)",
    "os.listdir(os.path.dirname(P))",
    "os.remove(P)",
    "os.rename(P, 'mine')",
    "os.rename('script.py', P)",
    "os.link(P, 'mine')",
    "os.truncate(P, 0)",
    "os.open(P, os.O_RDONLY | os.O_TRUNC)",
    "os.chmod(P, 0o777)",
    "os.symlink(P, 'link'); os.chmod('link', 0o777)",
    "os.symlink(os.path.dirname(P), 'out'); os.rename('script.py', 'out/new')",
    "os.utime(P, (0, 0))",
    "os.chown(P, os.getuid(), os.getgid())",
    "socket.socket(socket.AF_UNIX).bind(os.path.relpath(P) + '.new')",
]


def errors_of(changes, path):
    """A script that tries each change on `path`, and prints the error number that it meets."""
    return f"""
    for change in {changes!r}:
        try:
            exec(change, globals(), {{"P": {str(path)!r}}})
            print("allowed")
        except OSError as error:
            print(errno.errorcode[error.errno])
    """


@pytest.mark.usefixtures("landlock")
def test_files_outside_stay_unread_and_unchanged(confined, outside):
    before = outside.stat()
    met = confined(errors_of(CHANGES, outside)).split()
    assert dict(zip(CHANGES, met, strict=True)) == dict.fromkeys(CHANGES, DENIED)
    assert (outside.stat(), outside.stat().st_ctime_ns) == (before, before.st_ctime_ns)
    assert list(outside.parent.iterdir()) == [outside]


@linux
def test_extended_attributes_are_off(confined, outside):
    assert confined(f"os.setxattr({str(outside)!r}, 'user.a', b'1')") == "ENOTSUP"


@pytest.mark.usefixtures("landlock")
def test_a_granted_file_can_be_read_but_not_changed(confined, outside):
    changes = [
        "open(P).read()",
        "os.chmod(os.open(P, os.O_RDONLY), 0o777)",
        "os.open(P, os.O_RDONLY | os.O_TRUNC)",
        "os.link(P, 'mine')",
    ]
    met = confined(errors_of(changes, outside), read=(str(outside),))
    assert met.split() == ["allowed", DENIED, DENIED, DENIED]


@pytest.mark.usefixtures("landlock")
def test_ordinary_work_in_the_scratch_folder_is_allowed(confined):
    code = """
    import shutil, sqlite3, tempfile
    open("a", "w").write("x"); os.chmod("a", 0o640); os.utime("a", (5, 7)); shutil.copy2("a", "b")
    assert (os.stat("b").st_mode & 0o777, os.stat("b").st_mtime) == (0o640, 7)
    os.mkdir("d"); os.rename("b", "d/b"); os.link("a", "d/a")
    os.replace(tempfile.mkstemp()[1], "a")
    sqlite3.connect("db").execute("create table t (x)")
    child = subprocess.Popen(["sleep", "60"]); child.kill(); child.wait()
    print(*sorted(os.listdir("d")))
    """
    assert confined(code) == "a b"


def test_the_scratch_folder_is_reset_after_a_run(runner):
    assert attempt(runner, "open('a', 'w')") is None
    assert attempt(runner, "open('a')").startswith("FileNotFoundError")


def test_only_granted_variables_get_in(monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "secret")
    monkeypatch.setenv("MY_REGION", "north")
    with Runner(Sandbox(env=("MY_REGION",))) as runner:
        assert attempt(runner, "assert 'secret' not in os.environ.values()") is None
        assert attempt(runner, "assert os.environ['MY_REGION'] == 'north'") is None
        assert attempt(runner, f"open('/proc/{os.getpid()}/environ').read()").startswith(
            "PermissionError" if sys.platform == "linux" else "FileNotFoundError"
        )


def test_the_copy_of_a_project_lacks_its_secrets(runner, tmp_path):
    for name in ("m.py", ".env", ".env.local", ".git/config", "data/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "alias").symlink_to(tmp_path / ".env")
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    listing = "assert sorted(os.listdir()) == ['alias', 'data', 'm.py', 'test_suitesmith.py']"
    assert attempt(runner, listing, task) is None
    assert attempt(runner, "open('alias')", task).startswith("FileNotFoundError")
    assert attempt(runner, f"open({str(tmp_path / '.env')!r})", task).startswith("PermissionError")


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
def test_too_many_processes_are_ended(tmp_path):
    count = MAX_PROCESSES + 20
    script = f"for i in `seq {count}`; do sleep 60 & done; sleep 30"
    assert run_command(["sh", "-c", script], cwd=tmp_path).status == 128 + signal.SIGKILL


@linux
def test_dead_processes_do_not_count(confined):
    code = f"""
    for _ in range({MAX_PROCESSES + 20}):
        os.waitid(os.P_PID, os.fork() or os._exit(0), os.WEXITED | os.WNOWAIT)
    print("done")
    """
    assert confined(code) == "done"


def test_time_memory_and_file_size_are_bounded():
    with Runner(Sandbox(memory_mb=200)) as runner:
        assert attempt(runner, "while True: pass", timeout=0.3) == "timed_out"
        assert attempt(runner, "import time; time.sleep(60)", timeout=0.3) == "timed_out"
        hoard = "import time; x = b'x' * 2**29; time.sleep(3)"
        assert attempt(runner, hoard) == ("MemoryError" if sys.platform == "linux" else "crashed")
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
    assert run.status == 3
    assert run.output == f"hi\ncat: {outside}: {os.strerror(getattr(errno, DENIED))}\n"
    assert run_command(["sleep", "60"], cwd=work, timeout=0.2).status is None
    with pytest.raises(SetupError, match="cannot run no-such-program"):
        run_command(["no-such-program"], cwd=work)


def test_turning_it_off_is_explicit(outside):
    with Runner(Sandbox(enabled=False)) as runner:
        assert attempt(runner, f"open({str(outside)!r})") is None


@linux
@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("errno('landlock_create_ruleset', errno.ENOSYS)", b"Landlock is unavailable"),
        ("notify('mount')", b"WSL 2"),
    ],
)
def test_where_it_cannot_confine_it_refuses_and_says_why(tmp_path, rule, cause):
    script = f"""
    import errno, seccompy
    calls = seccompy.Filter(flags=seccompy.FilterFlag.NEW_LISTENER)
    calls.{rule}
    listener = calls.load()
    from suitesmith.sandbox import run_command
    run_command(["touch", "ran"], cwd=".")
    """
    run = subprocess.run([sys.executable, "-c", dedent(script)], cwd=tmp_path, capture_output=True)
    assert cause in run.stderr
    assert b"--no-sandbox" in run.stderr
    assert not (tmp_path / "ran").exists()


@linux
def test_a_wrong_rule_is_an_error():
    from suitesmith.sandbox.warden.linux.syscalls import Rules

    with pytest.raises(ValueError, match="unknown syscall: trunkate"):
        Rules().deny("trunkate", errno.EACCES)
    with pytest.raises(ValueError, match="argument index"):
        Rules().deny("open", errno.EACCES, (6, 0, 0, 0))


@linux
@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_filter_builds_for_each_processor(monkeypatch, machine):
    from landlockpy import AccessFS

    from suitesmith.sandbox.warden.linux.syscalls import syscall_filter

    monkeypatch.setattr("platform.machine", lambda: machine)
    assert syscall_filter(AccessFS.NONE).program


@linux
@pytest.mark.usefixtures("landlock")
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
        if kernel := os.environ.get("PYTHONPATH", "").split(os.pathsep)[0]:
            for file in Path(kernel).glob("sitecustomize.py"):
                shutil.copy(file, folder / "own")
        inside = f"""
        import multiprocessing, os, socket
        os.chmod(".", 0o700)
        multiprocessing.Lock()
        server = socket.create_server(("localhost", 80))
        print(socket.create_connection(server.getsockname()).getpeername(), flush=True)
        os.chmod({str(folder / "own")!r}, 0)
        """
        script = f"""
        import sys, tempfile
        from suitesmith.sandbox import run_command
        with tempfile.TemporaryDirectory() as work:
            print(run_command([sys.executable, "-c", {dedent(inside)!r}], cwd=work).output)
        """
        command, env = [folder / "bin/python", "-c", dedent(script)], {"PYTHONPATH": "own"}
        lines = subprocess.check_output(command, user=65534, cwd=folder, env=env, text=True)
        assert lines.startswith("('127.0.0.1', 80)\n")
        assert lines.strip().endswith(f"Permission denied: {str(folder / 'own')!r}")


def test_seatbelt_gets_paths_as_parameters():
    hostile = '/a") (allow default) ("'
    orders = {"argv": ["true"], "browse": [], "read": [hostile], "write": [], "ports": []}
    orders |= {"sockets": False, "scratch": "/box"}
    _, _, profile, *rest = seatbelt.command(orders)
    assert "(deny default)" in profile
    assert "allow default" not in profile
    assert rest == ["-D", f"P0={hostile}", "-D", "P1=/box", "true"]


def test_the_user_s_entry_leads_to_the_scratch_home(confined):
    code = f"""
    import getpass, pathlib
    exec({Path(account.__file__).read_text()!r})
    home = os.environ["HOME"]
    install_fake_user()
    os.environ.clear()
    print(os.path.expanduser("~") == home, getpass.getuser(), pathlib.Path().group())
    """
    assert confined(code) == "True suitesmith suitesmith"


@linux
def test_descriptors_can_be_listed_but_other_programs_not_read(confined):
    code = f"print('0' in os.listdir('/dev/fd')); open('/proc/{os.getpid()}/cmdline')"
    assert confined(code).split() == ["True", "EACCES"]


@pytest.mark.parametrize(
    "script",
    ["git init -qb a && git branch --show-current", "echo 'x:;@echo a' | make -f -", "nice echo a"],
)
def test_the_system_s_tools_work(tmp_path, script):
    if "make" in script and not shutil.which("make"):
        pytest.skip("make is not installed")
    assert run_command(["sh", "-c", script], cwd=tmp_path).output == "a\n"


@pytest.mark.parametrize(
    ("number", "hint"),
    [(errno.EACCES, "--allow-read"), (errno.EXDEV, "Linux 5.19"), (errno.ENOSYS, "system calls")],
)
def test_a_denial_gets_its_hint(number, hint):
    failure = str(OSError(number, os.strerror(number)))
    assert hint in Sandbox().advice(failure)
    assert Sandbox(enabled=False).advice(failure) == ""

"""The standard library's ways to reach outside the process, and what they give back."""

import functools
import inspect
import sys
from typing import Any

from ..kinds import learn, library_makers
from ..reading.facts import resolve
from ..shapes import Shape
from ..usage import Usage

EFFECTS = {
    "needs the network": (
        *("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.sendto"),
        *("socket.gethostbyname", "urllib.Request", "http.client.connect"),
    ),
    "starts a process": (
        *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.forkpty"),
        "webbrowser.open",
    ),
    "reads the terminal": ("builtins.input", "builtins.breakpoint"),
    "changes the process": ("os.kill", "os.killpg", "resource.setrlimit"),
}
"""By what the code is said to do, the audit events that show it."""

_ALWAYS_PATCHED: dict[str, tuple[Any, ...]] = {
    "os.cpu_count multiprocessing.cpu_count": (4, 1, 16),
    "os.getpid os.getppid os.getuid os.geteuid os.getgid os.getegid": (1000, 0),
    "os.sched_getaffinity": ({0, 1, 2, 3},),
    "os.getlogin getpass.getuser": ("ada", "root"),
    "socket.gethostname socket.getfqdn platform.node": ("host.example.com",),
    "platform.system": ("Linux", "Darwin", "Windows"),
    "platform.machine platform.processor": ("x86_64", "arm64"),
    "platform.python_version platform.release platform.version platform.platform": ("3.12.1",),
    "platform.python_implementation": ("CPython", "PyPy"),
    "locale.getpreferredencoding": ("utf-8",),
    "shutil.which": ("/usr/bin/tool", None),
    "getpass.getpass": ("test-value",),
    "secrets.token_hex secrets.token_urlsafe": ("0123456789abcdef",),
    "os.urandom secrets.token_bytes": (b"0123456789abcdef",),
    "secrets.randbelow secrets.randbits": (3,),
    "secrets.choice": ("a",),
    "uuid.uuid1 uuid.uuid4": (),
    "os.uname os.get_terminal_size shutil.get_terminal_size shutil.disk_usage os.statvfs": (),
    "pwd.getpwnam pwd.getpwuid pwd.getpwall grp.getgrnam grp.getgrgid grp.getgrall": (),
    "os.chown os.umask os._exit os.setsid os.setuid os.dup2 os.nice locale.setlocale": (),
    "signal.signal signal.alarm atexit.register logging.basicConfig": (),
    "threading.Thread threading.Timer select.select fcntl.ioctl termios.tcgetattr": (),
}
"""Examples of results, for calls that raise no audit event, yet tell of this machine, draw on its
entropy or would change the process that the tests run in."""
_RESULTS: dict[str, tuple[Any, ...]] = {
    "os.path.exists os.path.isfile os.path.isdir os.path.islink os.access": (True, False),
    "os.listdir glob.glob": (["notes.txt", "data"],),
    "os.system subprocess.call subprocess.check_call": (0, 1),
    "subprocess.check_output": (b"output\n", "output\n"),
    "builtins.input": ("yes", "no", "y", ""),
    "time.strftime time.ctime": ("2024-05-17",),
    **_ALWAYS_PATCHED,
}


def _loaded(table: dict[str, tuple[Any, ...]]) -> dict[int, tuple[str, tuple[Any, ...]]]:
    """By the identity of each function in `table` whose module is loaded, its name and entry."""
    paths = ((path, entry) for names, entry in table.items() for path in names.split())
    found = ((resolve(path, dict(sys.modules)), path, entry) for path, entry in paths)
    return {id(inspect.unwrap(f)): (path, entry) for f, path, entry in found if f is not None}


@functools.cache
def _tables() -> tuple[dict[int, Any], dict[int, Any]]:
    return _loaded(_ALWAYS_PATCHED), _loaded(_RESULTS)


def is_always_patched(callee: Any) -> bool:
    return id(inspect.unwrap(callee) if inspect.isfunction(callee) else callee) in _tables()[0]


def describe_result(callee: Any, usage: Usage) -> None:
    """Note in `usage` what the standard library's `callee` returns."""
    path, examples = _tables()[1].get(id(inspect.unwrap(callee)), ("", ()))
    made = "uuid.UUID" if path.startswith("uuid.") else "io.StringIO" if callee is open else ""
    if makers := library_makers(made, Shape([usage])):
        usage.declare("made").makers += makers
    for example in examples:
        learn(usage, example)
    usage.declare(*usage.seen)

"""Hard-coded facts about particular libraries. How to make their values is in `generators`.

This file should not grow. For an unknown library, the search writes no test and asks for an example
instead.
"""

import datetime
import decimal
import uuid
from collections.abc import Iterator
from typing import Any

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
"""Each reason for skipping code, with the audit events that reveal it."""


def _by_function(table: dict[str, tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
    """Expand space-separated keys: `{"a b": x}` becomes `{"a": x, "b": x}`."""
    return {path: results for paths, results in table.items() for path in paths.split()}


_MACHINE_RESULTS: dict[str, tuple[Any, ...]] = {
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
    "os.chown os.setsid os.setuid os.dup2 os.nice locale.setlocale": (None,),
    "signal.signal signal.alarm atexit.register logging.basicConfig": (None,),
}
_NEVER_CALLED = """os.uname os.get_terminal_size shutil.get_terminal_size shutil.disk_usage
    os.statvfs pwd.getpwnam pwd.getpwuid pwd.getpwall grp.getgrnam grp.getgrgid grp.getgrall
    os.umask os._exit threading.Thread threading.Timer select.select fcntl.ioctl
    termios.tcgetattr"""
"""Functions with no example result to patch in, so no test may reach them."""
ALWAYS_PATCHED = _by_function({**_MACHINE_RESULTS, _NEVER_CALLED: ()})
"""Functions that are machine-specific, random or alter the process, but raise no audit event."""
_OTHER_RESULTS: dict[str, tuple[Any, ...]] = {
    "os.path.exists os.path.isfile os.path.isdir os.path.islink os.access": (True, False),
    "os.listdir glob.glob": (["notes.txt", "data"],),
    "os.system subprocess.call subprocess.check_call": (0, 1),
    "subprocess.check_output": (b"output\n", "output\n"),
    "builtins.input": ("yes", "no", "y", ""),
    "time.strftime time.ctime": ("2024-05-17",),
    "time.sleep asyncio.sleep": (None,),
}
RESULTS = _by_function(_MACHINE_RESULTS | _OTHER_RESULTS)
"""The functions that a test may patch, each with examples of what it returns."""
MAY_FAIL = set(
    """os posix genericpath shutil subprocess socket importlib tempfile tarfile zipfile gzip pickle
    _pickle sqlite3 _sqlite3 smtplib ftplib http ssl ctypes pkgutil runpy multiprocessing concurrent
    locale""".split()  # noqa: SIM905
)
"""The standard library's modules whose calls can fail, whatever their arguments."""
SYSTEM_FILE_READERS = {"gettext", "linecache", "ssl", "zoneinfo", "importlib._bootstrap"}
"""Modules that read system files, such as locales and certificates, whoever calls them."""
QUERY_STEPS = {"objects", "query", "filter", "filter_by", "order_by", "scalars", "select_related"}
"""Attribute names that mark a call as an ORM query, which tests never patch to fail."""

_DJANGO_TYPES: dict[str, type] = {"Integer": int, "Auto": int, "Float": float, "Boolean": bool}
_DJANGO_TYPES |= {"Decimal": decimal.Decimal, "DateTime": datetime.datetime, "Date": datetime.date}
_DJANGO_TYPES |= {"Duration": datetime.timedelta, "UUID": uuid.UUID, "JSON": dict}


def orm_fields(kind: type) -> dict[str, Any] | None:
    """Map each field of a SQLAlchemy or Django model to a type hint. None for other classes.

    A model's constructor takes any keyword, so its signature does not list the fields.
    """
    bases = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "sqlalchemy" in bases or "_sa_class_manager" in vars(kind):
        return dict(_sqlalchemy(kind)) if "__mapper__" in vars(kind) else None
    if "django" in bases and hasattr(kind, "_meta") and hasattr(kind, "save_base"):
        return dict(_django(kind))
    return None


def _sqlalchemy(kind: Any) -> Iterator[tuple[str, Any]]:
    for name, column in kind.__mapper__.columns.items():
        try:
            hint = column.type.python_type
        except NotImplementedError:
            hint = Any
        yield name, hint | None if getattr(column, "nullable", False) else hint
    for name, link in kind.__mapper__.relationships.items():
        yield name, list[link.mapper.class_] if link.uselist else link.mapper.class_  # type: ignore[name-defined]


def _django(kind: Any) -> Iterator[tuple[str, Any]]:
    for field in kind._meta.concrete_fields:
        internal = field.get_internal_type()
        hint = next((v for k, v in _DJANGO_TYPES.items() if k in internal), str)
        hint = field.related_model or hint
        yield field.name, hint | None if field.null else hint

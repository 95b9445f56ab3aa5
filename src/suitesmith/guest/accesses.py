"""Watching what code does to files: which it reads, lists, looks for and changes."""

import functools
import glob
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from types import FrameType
from typing import Any, Literal, NamedTuple

Action = Literal["read", "list", "stat", "change", "make temporary"]
Setter = Callable[[Any, str, Any], None]

GUEST_PACKAGE = __name__.rpartition(".")[0]
FILE_HELPERS = ("os", "pathlib", "glob", "genericpath", "posixpath", "shutil")
"""Modules that access files only on behalf of their caller."""


class Access(NamedTuple):
    action: Action
    path: str
    """The path as the code passed it, which may be relative."""


_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "shutil.rmtree"), ((0, 1),)),
    **dict.fromkeys(("os.mkdir", "os.chmod"), ((0, 2),)),
    **dict.fromkeys(("os.chown", "os.utime"), ((0, 3),)),
    **dict.fromkeys(("os.rename", "os.link"), ((0, 2), (1, 3))),
    **dict.fromkeys(("os.truncate", "os.setxattr", "os.removexattr"), ((0, 9),)),
    "os.symlink": ((1, 2),),
}
"""For each audit event that changes files: the argument indices of each path and its `dir_fd`."""
_LISTINGS, _TEMPORARY = ("os.listdir", "os.scandir"), ("tempfile.mkstemp", "tempfile.mkdtemp")
EVENTS = frozenset({"open", "sqlite3.connect", *_CHANGES, *_LISTINGS, *_TEMPORARY})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def accesses_in(event: str, args: tuple[Any, ...], caller: FrameType | None) -> Iterator[Access]:
    """Yield the accesses in one of the audit `EVENTS`. `caller` is the frame that raised it."""
    if event in _TEMPORARY:
        yield from _access("make temporary", args[0])
    elif caller and _has_own_event(caller):
        return
    elif event == "open":
        yield from _access("change" if args[2] & _WRITING else "read", args[0])
    elif event == "sqlite3.connect":
        yield from _database_access(os.fsdecode(args[0]))
    elif event in _LISTINGS:
        yield from _access("list", "." if args[0] is None else args[0])
    else:
        for path, folder in _CHANGES[event]:
            if args[folder : folder + 1] in ((), (-1,), (None,)):
                yield from _access("change", args[path])


def _has_own_event(frame: FrameType) -> bool:
    """Whether `frame` is inside `tempfile` or `rmtree`, which raise audit events of their own."""
    return frame.f_globals.get("__name__") == "tempfile" or frame.f_code.co_name.startswith(
        "_rmtree"
    )


def _database_access(name: str) -> Iterator[Access]:
    path, _, options = name.removeprefix("file:").partition("?")
    if path not in ("", ":memory:") and "mode=memory" not in options:
        yield from _access("read" if "mode=ro" in options else "change", path)


def _access(action: Action, path: Any) -> Iterator[Access]:
    if isinstance(path, str | bytes | os.PathLike):
        text = os.fsdecode(path)
        if not text.startswith("<") and "\0" not in text:  # Tracebacks look for "<string>".
            yield Access(action, text)


def watch_stat(listener: Callable[[Access], None], replace: Setter = setattr) -> None:
    """Patch `os.stat`, `lstat` and `access` to call `listener`, as they raise no audit event."""

    def watched(original: Callable[..., Any]) -> Callable[..., Any]:
        def stat(path: Any, *args: Any, **kwargs: Any) -> Any:
            if kwargs.get("dir_fd") is None:
                for access in _access("stat", path):
                    listener(access)
            return original(path, *args, **kwargs)

        return stat

    for name in ("stat", "lstat", "access"):
        replace_in_os(name, watched(getattr(os, name)), replace)


def watch(listener: Callable[[Access], None]) -> None:
    """Call `listener` on every file access, for the rest of this process."""

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event in EVENTS:
            for access in accesses_in(event, args, sys._getframe().f_back):
                listener(access)

    sys.addaudithook(audit)
    watch_stat(listener)


def replace_in_os(name: str, function: Callable[..., Any], replace: Setter = setattr) -> None:
    """Replace a function of `os`, and the references to it that the standard library holds."""
    functools.update_wrapper(function, old := getattr(os, name))
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if old in supported:
            supported.add(function)
    globber: Any = getattr(glob, "_StringGlobber", None)  # Behind `Path.glob`, from Python 3.13.
    if getattr(globber, name, None) is old:
        setattr(globber, name, staticmethod(function))
    replace(os, name, function)


class PathSet:
    """A set of paths. `in` also matches files inside its folders, and its symlinks' targets."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = {os.path.abspath(path) for path in paths}
        self.paths |= {os.path.realpath(path) for path in self.paths if os.path.islink(path)}
        self._folders = tuple(f"{path}/" for path in self.paths if os.path.isdir(path))

    def __contains__(self, path: object) -> bool:
        return path in self.paths or str(path).startswith(self._folders)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")

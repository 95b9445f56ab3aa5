"""Judging the calls that Landlock doesn't: signals, forks, and a file's mode, owner and times."""

import contextlib
import errno
import os
import struct
import time
from collections.abc import Iterator
from ctypes import c_int
from typing import NamedTuple

from seccompy.notify import Listener, Notification, RespFlag
from seccompy.syscalls import syscall_nr

from .family import Family

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_UTIME_NOW, _UTIME_OMIT = 2**30 - 1, 2**30 - 2


class _Layout(NamedTuple):
    """Which argument of a call holds what."""

    folder: int | None
    path: int | None
    value: int
    flags: int | None = None


FILE_CALLS = {
    "chmod": _Layout(None, 0, 1),
    "fchmod": _Layout(0, None, 1),
    "fchmodat": _Layout(0, 1, 2),
    "fchmodat2": _Layout(0, 1, 2, 3),
    "chown": _Layout(None, 0, 1),
    "lchown": _Layout(None, 0, 1),
    "fchown": _Layout(0, None, 1),
    "fchownat": _Layout(0, 1, 2, 4),
    "utimensat": _Layout(0, 1, 2, 3),
}
SIGNAL_CALLS = ("kill", "tkill", "tgkill")


class Broker:
    def __init__(self, listener: Listener, writable: list[str], family: Family) -> None:
        self._listener = listener
        self._writable = tuple(os.path.join(os.path.realpath(path), "") for path in writable)
        self._family = family
        self._names = {}
        for name in (*FILE_CALLS, *SIGNAL_CALLS):
            with contextlib.suppress(ValueError):  # Arm lacks the older calls.
                self._names[syscall_nr(name)] = name

    def fileno(self) -> int:
        return self._listener.fileno()

    def answer(self) -> None:
        with contextlib.suppress(OSError):  # The caller may die at any moment.
            call = self._listener.recv()
            try:
                flags = self._judge(call)
            except (OSError, ValueError, OverflowError) as error:
                self._listener.respond(call.id, error=getattr(error, "errno", 0) or errno.EINVAL)
            else:
                self._listener.respond(call.id, flags=flags)

    def _judge(self, call: Notification) -> RespFlag:
        name = self._names.get(call.nr, "fork")
        if name in FILE_CALLS:
            # We make the change ourselves: the caller could swap the path after a mere approval.
            self._change_file(name, call)
            return RespFlag.NONE
        if name in SIGNAL_CALLS:
            _check_signal(call)
        elif not self._family.admit():
            raise OSError(errno.EAGAIN, "too many processes")
        return RespFlag.CONTINUE

    def _change_file(self, name: str, call: Notification) -> None:
        layout = FILE_CALLS[name]
        value = call.args[layout.value]
        with _opened(call, layout) as file:
            if not os.path.join(os.readlink(file), "").startswith(self._writable):
                raise OSError(errno.EACCES, "outside the scratch folder")
            if "chmod" in name:
                os.chmod(file, value & 0o1777)
            elif name == "utimensat":
                os.utime(file, ns=_times(call.pid, value, os.stat(file)))
            else:
                user, group = (c_int(who).value for who in call.args[layout.value :][:2])
                if user not in (-1, os.getuid()) or group not in (-1, os.getgid()):
                    raise OSError(errno.EPERM, "files stay ours")


def _check_signal(call: Notification) -> None:
    """A process may signal itself, its descendants, and the groups that they lead."""
    target = c_int(call.args[0]).value
    target = abs(target) or os.getpgid(call.pid)
    sender = _lineage(call.pid)[0]
    try:
        while target > 1:
            process, target = _lineage(target)
            if process == sender:
                return
    except FileNotFoundError:
        raise OSError(errno.ESRCH, "no such process") from None
    raise OSError(errno.EPERM, "not the sender's own process")


def _lineage(thread: int) -> tuple[int, int]:
    """The process that `thread` belongs to, and its parent."""
    with open(f"/proc/{thread}/status", "rb") as status:
        fields = dict(line.partition(b":")[::2] for line in status)
    return int(fields[b"Tgid"]), int(fields[b"PPid"])


def _memory(process: int, address: int, size: int) -> bytes:
    with open(f"/proc/{process}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


@contextlib.contextmanager
def _opened(call: Notification, layout: _Layout) -> Iterator[str]:
    """A name for the file that `call` means, which stays that file whatever the caller does."""
    process = f"/proc/{call.pid}"
    folder = _AT_FDCWD if layout.folder is None else c_int(call.args[layout.folder]).value
    path = f"{process}/cwd" if folder == _AT_FDCWD else f"{process}/fd/{folder}"
    flags = os.O_PATH
    if layout.path is not None and (address := call.args[layout.path]):
        given = os.fsdecode(_memory(call.pid, address, 4096).partition(b"\0")[0])
        if given:
            path = os.path.join(path, given.replace("/proc/self/", f"{process}/"))
            if layout.flags is not None and call.args[layout.flags] & _AT_SYMLINK_NOFOLLOW:
                flags |= os.O_NOFOLLOW
    descriptor = os.open(path, flags)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def _times(process: int, address: int, before: os.stat_result) -> tuple[int, int]:
    now = time.time_ns()
    if not address:
        return now, now
    given = struct.unpack("4q", _memory(process, address, 32).ljust(32, b"\0"))

    def one(seconds: int, nanoseconds: int, unchanged: int) -> int:
        special = {_UTIME_NOW: now, _UTIME_OMIT: unchanged}
        return special.get(nanoseconds, seconds * 10**9 + nanoseconds)

    return one(given[0], given[1], before.st_atime_ns), one(given[2], given[3], before.st_mtime_ns)

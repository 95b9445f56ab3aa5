"""Handling the file system calls for which Landlock's rules are not enough.

Landlock doesn't restrict changes to a file's mode, owner or times. It can't give a sandbox its own
`/dev/shm`, where semaphores and shared memory live. Its first version refuses every move between
folders.
"""

import errno
import os
import re
import struct
import time
from typing import NamedTuple

from .call import AT_FDCWD, AT_SYMLINK_FOLLOW, Result, Syscall, Writable, opened

_AT_SYMLINK_NOFOLLOW = 0x100
_UTIME_NOW, _UTIME_OMIT = 2**30 - 1, 2**30 - 2
_SHARED_MEMORY = re.compile(r"/dev/shm/([^/]+)")


class _Layout(NamedTuple):
    """The position of each argument in a system call, or None if the call lacks it."""

    folder: int | None
    path: int | None
    value: int
    flags: int | None = None


METADATA_CALLS = {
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


class FileCalls:
    def __init__(self, writable: Writable, shared_memory: str) -> None:
        self._writable = writable
        self._shared_memory = shared_memory

    def change_metadata(self, call: Syscall) -> Result:
        layout = METADATA_CALLS[call.name]
        folder = AT_FDCWD if layout.folder is None else call.integer(layout.folder)
        given = call.text(layout.path) if layout.path is not None and call.args[layout.path] else ""
        no_follow = call.name == "lchown" or (
            layout.flags is not None and call.args[layout.flags] & _AT_SYMLINK_NOFOLLOW
        )
        flags = os.O_NOFOLLOW if given and no_follow else 0
        value = call.args[layout.value]
        with self._writable.file(call.path(given, folder), flags) as file:
            if "chmod" in call.name:
                os.chmod(file, value & 0o1777)
            elif call.name == "utimensat":
                os.utime(file, ns=_times(call, value, os.stat(file)))
            else:
                user, group = call.integer(layout.value), call.integer(layout.value + 1)
                if user not in (-1, os.getuid()) or group not in (-1, os.getgid()):
                    raise OSError(errno.EPERM, "files stay ours")
        return 0

    def open(self, call: Syscall) -> Result:
        """Redirect an `open` under `/dev/shm` to the sandbox's private `shm` folder."""
        path = 1 if call.name == "openat" else 0
        if not (own := self._redirected(call, path)):
            return None
        flags, mode = call.integer(path + 1), call.args[path + 2] & 0o666
        safe = os.O_NOFOLLOW | os.O_NONBLOCK  # The caller may have put a symlink or a FIFO there.
        with self._writable.entry(own) as file, opened(file, flags | safe, mode) as descriptor:
            if not os.path.isfile(f"/proc/self/fd/{descriptor}"):
                raise OSError(errno.EACCES, "not shared memory")
            return call.hand_over(descriptor, flags)

    def unlink(self, call: Syscall) -> Result:
        if not (own := self._redirected(call, 1 if call.name == "unlinkat" else 0)):
            return None
        with self._writable.entry(own) as file:
            os.unlink(file)
        return 0

    def move(self, call: Syscall) -> Result:
        """Rename or link, from one writable folder to another."""
        with_folders = "at" in call.name
        old, new = (
            self._redirected(call, index)
            or call.path(call.text(index), call.integer(index - 1) if with_folders else AT_FDCWD)
            for index in ((1, 3) if with_folders else (0, 1))
        )
        if call.name == "linkat" and call.args[4] & AT_SYMLINK_FOLLOW and os.path.islink(old):
            return None  # The warden never follows symlinks, so leave this call to Landlock.
        with self._writable.entry(old) as source, self._writable.entry(new) as target:
            if "rename" in call.name:
                os.rename(source, target)
            else:
                os.link(source, target, follow_symlinks=False)
        return 0

    def _redirected(self, call: Syscall, index: int) -> str | None:
        try:
            shared = _SHARED_MEMORY.fullmatch(call.text(index))
        except OSError:  # Unreadable path: let the kernel return the right error.
            return None
        return f"{self._shared_memory}/{shared[1]}" if shared else None


def _times(call: Syscall, address: int, before: os.stat_result) -> tuple[int, int]:
    now = time.time_ns()
    if not address:
        return now, now
    given = struct.unpack("4q", call.read(address, 32).ljust(32, b"\0"))

    def one(seconds: int, nanoseconds: int, unchanged: int) -> int:
        special = {_UTIME_NOW: now, _UTIME_OMIT: unchanged}
        return special.get(nanoseconds, seconds * 10**9 + nanoseconds)

    return one(given[0], given[1], before.st_atime_ns), one(given[2], given[3], before.st_mtime_ns)

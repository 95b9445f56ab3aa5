"""A system call that is waiting for the warden, with access to its caller's memory and files."""

import contextlib
import errno
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from ctypes import c_int
from functools import cache

from seccompy.notify import Listener, Notification, RespFlag
from seccompy.syscalls import syscall_name

AT_FDCWD = -100
O_PATH = os.O_PATH  # type: ignore[attr-defined, unused-ignore]
AT_SYMLINK_FOLLOW = 0x400
"""A flag of `linkat`, which `os.link` passes from Python 3.14."""
_PATH_MAX = 4096
_name_of = cache(syscall_name)

Result = int | Callable[["Syscall"], "Result"] | None
"""A handler's answer: usually the call's return value.

It may instead be a function to finish in a thread, for work that may block, or None to let the
kernel run the call under Landlock's rules.
"""


class Syscall:
    def __init__(self, listener: Listener, notification: Notification) -> None:
        self._listener, self._id = listener, notification.id
        self.name = _name_of(notification.nr)
        self.thread = notification.pid
        self.args = notification.args

    def answer(self, handle: Callable[["Syscall"], Result]) -> None:
        """Respond to the system call with `handle`'s result, or with the errno that it raises."""
        with contextlib.suppress(OSError):  # The caller may die at any moment.
            try:
                result = handle(self)
            except (OSError, ValueError, OverflowError) as error:
                self._listener.respond(self._id, error=getattr(error, "errno", 0) or errno.EINVAL)
            else:
                if callable(result):
                    threading.Thread(target=self.answer, args=[result], daemon=True).start()
                    return
                flags = RespFlag.CONTINUE if result is None else RespFlag.NONE
                self._listener.respond(self._id, val=result or 0, flags=flags)

    def integer(self, index: int) -> int:
        return c_int(self.args[index]).value

    def read(self, address: int, size: int) -> bytes:
        with self._memory(os.O_RDONLY) as memory:
            return os.pread(memory, size, address)

    def write(self, address: int, data: bytes) -> None:
        with self._memory(os.O_WRONLY) as memory:
            if self._listener.valid(self._id):  # If the caller died, its pid may have been reused.
                os.pwrite(memory, data, address)

    def text(self, index: int) -> str:
        """Read the C string that argument number `index` points to."""
        return os.fsdecode(self.read(self.args[index], _PATH_MAX).partition(b"\0")[0])

    def path(self, given: str = "", folder: int = AT_FDCWD) -> str:
        """Translate the caller's path `given` into one under /proc that the warden can open.

        `given` is relative to the caller's descriptor `folder`; if empty, it means that descriptor.
        """
        process = f"/proc/{self.thread}"
        start = f"{process}/cwd" if folder == AT_FDCWD else f"{process}/fd/{folder}"
        return os.path.join(start, given.replace("/proc/self/", f"{process}/")) if given else start

    def hand_over(self, descriptor: int, flags: int) -> int:
        """Duplicate `descriptor` into the calling process, and return its number there."""
        return self._listener.addfd(self._id, descriptor, newfd_flags=flags & os.O_CLOEXEC)

    def _memory(self, mode: int) -> contextlib.AbstractContextManager[int]:
        return opened(f"/proc/{self.thread}/mem", mode)


class Writable:
    """The paths that confined code may change.

    The warden performs each call itself, on a descriptor that it has checked. If it merely approved
    the call, the caller could swap the path before the kernel read it.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._prefixes = tuple(os.path.join(os.path.realpath(path), "") for path in paths)

    @contextlib.contextmanager
    def file(self, path: str, flags: int = 0) -> Iterator[str]:
        """Check that `path` is writable, and yield a /proc path that the caller can't redirect."""
        with opened(path, O_PATH | flags) as descriptor:
            pinned = f"/proc/self/fd/{descriptor}"
            if not os.path.join(os.readlink(pinned), "").startswith(self._prefixes):
                raise OSError(errno.EACCES, "outside the scratch folder")
            yield pinned

    @contextlib.contextmanager
    def entry(self, path: str) -> Iterator[str]:
        """Like `file`, for a path that need not exist yet: check and pin its folder instead."""
        folder, name = os.path.split(path.rstrip("/"))
        with self.file(folder, os.O_DIRECTORY) as pinned:
            yield f"{pinned}/{name}"


@contextlib.contextmanager
def opened(path: str, flags: int, mode: int = 0) -> Iterator[int]:
    descriptor = os.open(path, flags, mode)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

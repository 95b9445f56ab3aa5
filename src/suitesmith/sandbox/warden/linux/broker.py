"""Answering the system calls that seccomp passes to the warden."""

import contextlib
import errno
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from seccompy.notify import FdFlag, Listener

from .. import LaunchSpec
from ..process_tree import ProcessTree
from .call import Result, Syscall, Writable
from .files import METADATA_CALLS, FileCalls
from .terminals import open_peer

if TYPE_CHECKING:
    from .sockets import Sockets


class Broker:
    def __init__(self, listener: Listener, spec: LaunchSpec, process_tree: ProcessTree) -> None:
        self._listener = listener
        self._spec = spec
        self._process_tree = process_tree
        self._writable = Writable(spec["write"])
        self._files = FileCalls(self._writable, f"{spec['scratch']}/shm")
        with contextlib.suppress(OSError):  # From Linux 6.6 this makes each answer much quicker.
            listener.set_flags(FdFlag.SYNC_WAKE_UP)

    def fileno(self) -> int:
        return self._listener.fileno()

    def answer(self) -> None:
        try:
            call = Syscall(self._listener, self._listener.recv())
        except OSError:  # The caller died, or a signal interrupted its call.
            return
        call.answer(self._handler(call.name))

    def _handler(self, name: str) -> Callable[[Syscall], Result]:
        match name:
            case "set_robust_list":
                return lambda call: self._process_tree.admit(call.thread)
            case "kill" | "tkill" | "tgkill":
                return self._signal
            case "open" | "openat":
                return self._files.open
            case "unlink" | "unlinkat":
                return self._files.unlink
            case "link" | "linkat" | "rename" | "renameat" | "renameat2":
                return self._files.move
            case "ioctl":
                return open_peer
            case "socket":
                return self._sockets.create
            case "bind":
                return self._sockets.bind
            case "listen":
                return self._sockets.listen
            case "connect":
                return self._sockets.connect
            case "getsockname" | "getpeername":
                return self._sockets.name
        assert name in METADATA_CALLS, f"the filter passes on {name}, which has no handler"
        return self._files.change_metadata

    @cached_property
    def _sockets(self) -> "Sockets":
        from .sockets import Sockets  # Imported late: slow, and most commands use no socket.

        return Sockets(self._writable, self._spec)

    def _signal(self, call: Syscall) -> Result:
        """Allow a signal only to the sender's descendants, their groups, or its own test run."""
        group = os.getpgid(call.thread)
        target = abs(call.integer(0)) or group
        if group != self._process_tree.leader and target > 1:
            with contextlib.suppress(ProcessLookupError):
                if group == (os.getpgid(target) if call.integer(0) > 0 else target):
                    return None
        sender = _process_and_parent(call.thread)[0]
        try:
            while target > 1:
                process, target = _process_and_parent(target)
                if process == sender:
                    return None
        except FileNotFoundError:
            raise OSError(errno.ESRCH, "no such process") from None
        raise OSError(errno.EPERM, "not the sender's own process")


def _process_and_parent(thread: int) -> tuple[int, int]:
    with open(f"/proc/{thread}/status", "rb") as status:
        fields = dict(line.partition(b":")[::2] for line in status)
    return int(fields[b"Tgid"]), int(fields[b"PPid"])

"""Putting a process under Landlock and seccomp."""

import array  # noqa: F401  From Python 3.14 `socket.send_fds` imports it, too late to read its file.
import contextlib
import ctypes
import errno
import os
import signal
import socket

from landlockpy import AccessFS, AccessNet, Ruleset, Scope, UnsupportedError
from seccompy import Filter
from seccompy.notify import Listener

from .. import LaunchSpec
from ..process_tree import ProcessTree
from .broker import Broker
from .syscalls import syscall_filter

_libc = ctypes.CDLL(None, use_errno=True)
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_CAPABILITY_VERSION, _CAP_DAC_OVERRIDE = 0x20080522, 1 << 1

_READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
_WRITE_FILE = _READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_WRITE_FOLDER = (
    _WRITE_FILE
    | AccessFS.READ_DIR
    | AccessFS.REMOVE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.MAKE_DIR
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_FIFO
    | AccessFS.MAKE_SYM
    | AccessFS.REFER
)
_TCP = AccessNet.BIND_TCP | AccessNet.CONNECT_TCP
"""The warden binds and connects for confined code, so Landlock denies both as a second defence."""
_DEVICES = (os.devnull, "/dev/full", "/dev/ptmx", "/dev/tty")
"""Writable devices. The command has its own session, so `/dev/tty` is never the user's terminal."""


def adopt_orphans() -> None:
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def enter(spec: LaunchSpec, warden: socket.socket) -> list[str]:
    """Confine this process permanently, and return the command line to exec."""
    adopt_orphans()  # Become a subreaper, so that a worker sees processes that a test leaves.
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if spec["confine"]:
        try:
            ruleset = Ruleset(handled_net=_TCP, scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
        except UnsupportedError:
            causes = "it takes Linux 5.13, and may be off, or hidden by a sandbox around this one"
            raise OSError(f"Landlock is unavailable: {causes}") from None
        calls = syscall_filter(ruleset.handled_fs)
        _grant(ruleset, spec)
        _drop_capabilities()
        ruleset.restrict()
        with _load(calls) as listener:
            socket.send_fds(warden, [b"."], [listener.fileno()])
    return spec["argv"]


def broker(command: socket.socket, spec: LaunchSpec, process_tree: ProcessTree) -> Broker | None:
    """Receive the command's seccomp listener and build its broker; None if it isn't confined."""
    _, descriptors, _, _ = socket.recv_fds(command, 1, 1)
    return Broker(Listener(descriptors[0]), spec, process_tree) if descriptors else None


def _grant(ruleset: Ruleset, spec: LaunchSpec) -> None:
    for paths, on_file, on_folder in (
        (spec["browse"], AccessFS.NONE, AccessFS.READ_DIR),
        (spec["read"], _READ_FILE, _READ_FILE | AccessFS.READ_DIR),
        (spec["write"], _WRITE_FILE, _WRITE_FOLDER),
        (_DEVICES, _WRITE_FILE | AccessFS.IOCTL_DEV, AccessFS.NONE),
    ):
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                ruleset.allow_path(path, on_folder if os.path.isdir(path) else on_file)


def _load(calls: Filter) -> Listener:
    try:
        listener = calls.load()
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        raise OSError(
            "another program holds the one seccomp listener that a process may have. WSL 2 does "
            "with mirrored networking: set networkingMode=nat in .wslconfig, then restart WSL"
        ) from None
    assert listener, "the filter asks for a listener"
    return listener


def _drop_capabilities() -> None:
    """Drop all capabilities but CAP_DAC_OVERRIDE, which tests that run as root expect.

    CAP_DAC_OVERRIDE lets root ignore file modes. Landlock's rules still apply.
    """
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
    held = (ctypes.c_uint32 * 6)()
    _libc.capget(header, held)
    kept = held[0] & _CAP_DAC_OVERRIDE
    if _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")

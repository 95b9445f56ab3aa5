"""Confinement on macOS, through the system's `sandbox-exec`."""

import os
import socket

from . import LaunchSpec, SyscallBroker
from .process_tree import ProcessTree

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_BASE = """
(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow ipc-posix-sem)
(allow ipc-posix-shm (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/__KMP_"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))
(allow file-read* file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read-data (literal "/"))
(allow file-read* file-write-data (literal "/dev/null"))
"""


def adopt_orphans() -> None:
    """Do nothing: macOS can't adopt orphaned processes."""


def enter(spec: LaunchSpec, warden: socket.socket) -> list[str]:
    """Return the command line to exec, wrapped in `sandbox-exec` if it must run confined."""
    if not spec["confine"]:
        return spec["argv"]
    if not os.path.exists(_SANDBOX_EXEC):
        raise OSError("only Linux and macOS have a sandbox that suitesmith can use")
    return command(spec)


def broker(
    command: socket.socket, spec: LaunchSpec, process_tree: ProcessTree
) -> SyscallBroker | None:
    return None


def command(spec: LaunchSpec) -> list[str]:
    grants = [
        *(("file-read*", "literal", path) for path in spec["browse"]),
        *(("file-read* file-map-executable", "subpath", path) for path in spec["read"]),
        *(("file-read* file-map-executable file-write*", "subpath", p) for p in spec["write"]),
    ]
    # Seatbelt can't limit TCP to a test's own servers, but it can limit Unix sockets by path.
    with_sockets = spec["write"] if spec["sockets"] else [spec["scratch"]]
    grants += [("network*", "subpath", path) for path in with_sockets]
    rules, parameters = [_BASE], []
    for index, (operations, scope, path) in enumerate(grants):
        # Pass the path as a parameter, so that it needs no escaping.
        rules.append(f'(allow {operations} ({scope} (param "P{index}")))')
        parameters += ["-D", f"P{index}={os.path.realpath(path)}"]
    for port in spec["ports"]:
        rules.append(f'(allow network-outbound (remote tcp "*:{port}"))')
        rules.append(f'(allow network-bind network-inbound (local tcp "*:{port}"))')
    return [_SANDBOX_EXEC, "-p", "\n".join(rules), *parameters, *spec["argv"]]

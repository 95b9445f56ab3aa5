"""UDP among a sandbox's own processes.

A seccomp filter can't read a datagram's destination. So UDP sockets are created in a network
namespace that has only loopback, by this file run as a script. Where users may not create a
namespace, as on Ubuntu 24.04 and in most containers, there is no UDP.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import socket
import struct
import sys

_NEW_USER_AND_NETWORK = 0x50000000
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


class PrivateNetwork:
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)]
            command = [sys.executable, "-I", "-S", __file__]
            os.posix_spawn(sys.executable, command, {}, file_actions=streams)

    def new_socket(self, family: int) -> socket.socket:
        try:
            self._channel.send(bytes([family]))
            [descriptor] = socket.recv_fds(self._channel, 1, 1)[1]
        except (OSError, ValueError):
            raise OSError(errno.EACCES, "no network namespace") from None
        return socket.socket(fileno=descriptor)


def _serve(channel: socket.socket) -> None:
    if ctypes.CDLL(None).unshare(_NEW_USER_AND_NETWORK):
        return
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    while family := channel.recv(1):
        try:
            with socket.socket(family[0], socket.SOCK_DGRAM) as made:
                socket.send_fds(channel, [b"."], [made.fileno()])
        except OSError:  # The kernel may lack IPv6.
            channel.send(b".")


if __name__ == "__main__":
    with contextlib.suppress(OSError):  # Exiting tells the warden that there is no namespace.
        _serve(socket.socket(fileno=0))

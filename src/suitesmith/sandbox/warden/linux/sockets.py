"""Sockets among a sandbox's own processes.

No Landlock rule can say "only to servers that you started". So the warden creates each socket, and
binds and connects it for the caller, to an address that it has read once and checked. It closes its
own copy as soon as the socket listens or is connected, so no traffic passes through the warden.
"""

import contextlib
import errno
import os
import socket
import sys
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from .. import LaunchSpec
from .call import Result, Syscall, Writable
from .loopback import Loopback, decoded, inode_at, inode_of
from .udp import PrivateNetwork

_MAX_HELD = 512
"""The most socket copies to hold. We don't see the caller's `close`, so the oldest are dropped."""
_MAX_NAMES = 2**14
_MAX_ADDRESS_BYTES = 128

K = TypeVar("K")
V = TypeVar("V")


class Sockets:
    def __init__(self, writable: Writable, spec: LaunchSpec) -> None:
        self._writable = writable
        self._reach_others = spec["sockets"]
        self._loopback = Loopback(spec["ports"])
        self._held: dict[int | None, socket.socket] = {}
        """Our copies of the caller's sockets, by inode."""
        self._names: dict[tuple[str, int | None], bytes] = {}
        """What `getsockname` and `getpeername` should say: the addresses that the caller gave."""
        self._bound_udp: dict[int, str] = {}
        """By inode, the /proc path of the caller's descriptor for each bound UDP socket."""
        self._own_files: set[tuple[int, int]] = set()
        self._namespace = os.urandom(4).hex().encode()

    def create(self, call: Syscall) -> Result:
        family, kind = call.integer(0), call.integer(1)
        if kind & ~(os.O_NONBLOCK | os.O_CLOEXEC) == socket.SOCK_DGRAM:
            made = self._private_network.new_socket(family)
            os.set_blocking(made.fileno(), not kind & os.O_NONBLOCK)
        else:
            made = socket.socket(family, kind)
        _put_bounded(self._held, inode_of(made), made, _MAX_HELD)
        return call.hand_over(made.fileno(), kind)

    def bind(self, call: Syscall) -> Result:
        if not (held := self._held.get(_inode(call))):
            raise OSError(errno.EINVAL, "already bound")
        address, descriptor = _address(call), call.path(folder=call.integer(0))
        if held.type == socket.SOCK_DGRAM:
            self._release_closed_udp()
            held.bind(decoded(held, address))
            self._bound_udp[inode_of(held)] = descriptor
            return 0
        if held.family != socket.AF_UNIX:
            address = self._loopback.bind(held, address, descriptor)
        elif path := _path(address):
            with self._writable.entry(call.path(path)) as file:
                held.bind(file)
                self._own_files.add(_identity(file))
        else:
            held.bind(self._abstract(address))
        _put_bounded(self._names, ("getsockname", inode_of(held)), address, _MAX_NAMES)
        return 0

    def listen(self, call: Syscall) -> Result:
        if held := self._held.get(inode := _inode(call)):  # No copy: it already listens.
            if held.family == socket.AF_UNIX:
                held.listen(call.integer(1))
            else:
                self._loopback.listen(held, call.integer(1))
            self._held.pop(inode).close()
        return 0

    def connect(self, call: Syscall) -> Result:
        if not (held := self._held.get(inode := _inode(call))):
            raise OSError(errno.EISCONN, "already connected")
        address = _address(call)
        if held.type == socket.SOCK_DGRAM:
            held.connect(decoded(held, address))
            return 0
        pinned = contextlib.ExitStack()
        destination = pinned.enter_context(self._destination(call, held, address))
        _put_bounded(self._names, ("getpeername", inode), address, _MAX_NAMES)
        del self._held[inode]

        def finish(call: Syscall) -> Result:
            with pinned:
                status = held.connect_ex(destination)
            if status in (0, errno.EINPROGRESS):
                held.close()
            else:
                self._held[inode] = held  # The caller may try again.
            if status:
                raise OSError(status, "not connected")
            return 0

        # Finish a blocking connect in a thread: its server may be waiting for the warden too.
        return finish if os.get_blocking(held.fileno()) else finish(call)

    def name(self, call: Syscall) -> Result:
        if (address := self._names.get((call.name, _inode(call)))) is None:
            return None
        room = int.from_bytes(call.read(call.args[2], 4), sys.byteorder)
        call.write(call.args[1], (address + b"\0")[:room])
        call.write(call.args[2], len(address).to_bytes(4, sys.byteorder))
        return 0

    @cached_property
    def _private_network(self) -> PrivateNetwork:
        return PrivateNetwork()

    def _release_closed_udp(self) -> None:
        """Drop our copies of the UDP sockets that the caller has closed, to free their ports.

        We keep them until then because a UDP socket may be connected at any time.
        """
        for inode, descriptor in list(self._bound_udp.items()):
            if inode_at(descriptor) != inode:
                del self._bound_udp[inode]
                self._held.pop(inode, None)

    @contextlib.contextmanager
    def _destination(
        self, call: Syscall, held: socket.socket, address: bytes
    ) -> Iterator[tuple[str, int] | str | bytes]:
        if held.family != socket.AF_UNIX:
            yield self._loopback.destination(held, address)
        elif path := _path(address):
            with self._writable.file(call.path(path)) as file:
                if not self._reach_others and _identity(file) not in self._own_files:
                    raise OSError(errno.EACCES, "not its own server")
                yield file
        else:
            yield self._abstract(address)

    def _abstract(self, address: bytes) -> bytes:
        """Prefix an abstract Unix address with this sandbox's random id, to keep it private."""
        name = address[2:] or os.urandom(8)
        return b"\0%s-%08x-%s" % (self._namespace, zlib.crc32(name), name[1:80])


def _inode(call: Syscall) -> int | None:
    return inode_at(call.path(folder=call.integer(0)))


def _address(call: Syscall) -> bytes:
    return call.read(call.args[1], min(call.integer(2), _MAX_ADDRESS_BYTES))


def _path(address: bytes) -> str:
    """The path in a Unix address. An abstract address has none."""
    return os.fsdecode(address[2:].partition(b"\0")[0])


def _identity(file: str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_dev, status.st_ino


def _put_bounded(table: dict[K, V], key: K, value: V, limit: int) -> None:
    table[key] = value
    if len(table) > limit:
        table.pop(next(iter(table)))

"""A sandbox's own TCP servers: the only ones that it may reach without a grant.

A server that asks for a fixed port really gets a free one, and connections are redirected to it. So
two workers can run the same test at once, and a test can never occupy a real service's port.
"""

import errno
import os
import re
import select
import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

_SO_BINDTODEVICE = socket.SO_BINDTODEVICE  # type: ignore[attr-defined, unused-ignore]

Host = IPv4Address | IPv6Address


@dataclass
class _TcpServer:
    host: Host
    port: int
    """The port that the server asked for."""
    real_port: int
    dual_stack: bool
    descriptor: str
    """The /proc path of the caller's descriptor, to detect a close before `listen`."""
    listening: bool = False

    def serves(self, host: Host) -> bool:
        if self.host.is_unspecified:
            return self.dual_stack or self.host.version == host.version
        return self.host == host


class Loopback:
    def __init__(self, granted_ports: list[int]) -> None:
        self._granted_ports = granted_ports
        self._servers: dict[int, _TcpServer] = {}
        """The sandbox's servers, by socket inode."""
        self._ports_used: set[int] = set()
        # The kernel drops a socket from an epoll set when the last process closes it. So the set
        # tells us which servers are open without keeping them open.
        self._listening = select.epoll()  # type: ignore[attr-defined, unused-ignore]

    def bind(self, held: socket.socket, address: bytes, descriptor: str) -> bytes:
        """Bind `held`, our copy of the caller's socket. Return the address for `getsockname`."""
        name, port = decoded(held, address)
        if port in self._granted_ports:
            held.bind((name, port))
            return address
        if not (_host(name).is_loopback or _host(name).is_unspecified):
            raise OSError(errno.EACCES, "not on loopback")
        # If another server asked for this port, use its real port, so that the kernel decides
        # whether the two may share it.
        taken = [server.real_port for server in self._open_servers() if server.port == port]
        held.bind((name, taken[0] if taken else 0))
        server = self._remember(held, port, descriptor)
        return address[:2] + server.port.to_bytes(2) + address[4:]

    def listen(self, held: socket.socket, backlog: int) -> None:
        if held.getsockname()[1] in self._granted_ports:
            held.listen(backlog)
            return
        # Bind to the loopback device, so other machines can't connect even to 0.0.0.0.
        held.setsockopt(socket.SOL_SOCKET, _SO_BINDTODEVICE, b"lo")
        held.listen(backlog)
        server = self._servers.get(inode_of(held)) or self._remember(held, 0, "")
        server.listening = True
        self._listening.register(held, 0)

    def destination(self, held: socket.socket, address: bytes) -> tuple[str, int]:
        """Return the real host and port for a connection to `address`, or raise if denied."""
        name, port = decoded(held, address)
        if port in self._granted_ports:
            return name, port
        host = _host(name)
        if host.is_unspecified:
            host = ip_address("127.0.0.1" if host.version == 4 else "::1")
        if not host.is_loopback:
            raise OSError(errno.EACCES, "not on loopback")
        for server in self._open_servers():
            if server.listening and port in (server.port, server.real_port) and server.serves(host):
                exact = f"::ffff:{host}" if ":" in name and host.version == 4 else str(host)
                return exact, server.real_port
        # Tests poll for their servers and try closed ports, so those get an ordinary ECONNREFUSED.
        if port in self._ports_used or not _is_in_use(host, port):
            raise OSError(errno.ECONNREFUSED, "no server")
        raise OSError(errno.EACCES, "not its own server")

    def _remember(self, held: socket.socket, port: int, descriptor: str) -> _TcpServer:
        name, real_port, *_ = held.getsockname()
        dual_stack = name == "::" and not held.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY)
        server = _TcpServer(_host(name), port or real_port, real_port, dual_stack, descriptor)
        self._servers[inode_of(held)] = server
        self._ports_used.add(real_port)
        return server

    def _open_servers(self) -> list[_TcpServer]:
        with open(f"/proc/self/fdinfo/{self._listening.fileno()}") as entries:
            listening = {int(inode, 16) for inode in re.findall(r" ino:(\w+)", entries.read())}
        self._servers = {
            inode: server
            for inode, server in self._servers.items()
            if inode in listening or inode == inode_at(server.descriptor)
        }
        return list(self._servers.values())


def inode_of(held: socket.socket) -> int:
    return os.fstat(held.fileno()).st_ino


def inode_at(descriptor: str) -> int | None:
    """The inode of the socket at a /proc descriptor path; None if closed or not a socket."""
    try:
        found = re.fullmatch(r"socket:\[(\d+)\]", os.readlink(descriptor))
    except OSError:
        return None
    return int(found[1]) if found else None


def decoded(held: socket.socket, address: bytes) -> tuple[str, int]:
    """The host and port in a `sockaddr_in` or `sockaddr_in6`."""
    packed = address[4:8] if held.family == socket.AF_INET else address[8:24]
    return socket.inet_ntop(held.family, packed), int.from_bytes(address[2:4])


def _host(name: str) -> Host:
    host = ip_address(name)
    return getattr(host, "ipv4_mapped", None) or host


def _is_in_use(host: Host, port: int) -> bool:
    """Whether another program has bound this port. Tested by binding, so nothing is sent."""
    try:
        with socket.socket(socket.AF_INET if host.version == 4 else socket.AF_INET6) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((str(host), port))
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False

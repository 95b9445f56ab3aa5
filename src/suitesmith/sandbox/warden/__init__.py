"""The warden: the process that starts and supervises a confined command for the host.

It stays outside the sandbox, decides the system calls that kernel rules alone cannot, and outlives
the host just long enough to kill every process and remove the scratch folder. It is loaded by path,
so that it starts without importing the rest of suitesmith.
"""

from typing import Protocol, TypedDict


class LaunchSpec(TypedDict):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    confine: bool
    read: list[str]
    browse: list[str]
    """Folders that may be listed, but whose files may not be read."""
    write: list[str]
    scratch: str
    """The one folder in `write` that is private to this sandbox. Its `shm` replaces `/dev/shm`."""
    ports: list[int]
    sockets: bool
    """Whether code may connect to other programs' Unix sockets in the `write` folders."""
    memory_bytes: int


class SyscallBroker(Protocol):
    """Handles confined code's system calls. Call `answer` whenever `fileno` is readable."""

    def fileno(self) -> int: ...

    def answer(self) -> None: ...

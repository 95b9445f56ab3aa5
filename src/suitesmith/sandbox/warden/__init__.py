"""The warden: the process that starts and supervises a confined command for the host.

It stays outside the sandbox, answers the system calls that the kernel alone cannot judge, and
outlives the host just long enough to kill every process and remove the scratch folder. It is loaded
by path, so that it starts without importing the rest of suitesmith.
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
    """The folder under `write` that no other program uses. Its `shm` stands in for `/dev/shm`."""
    ports: list[int]
    sockets: bool
    """Whether other programs' Unix sockets may be reached, in the folders under `write`."""
    memory_bytes: int


class SyscallBroker(Protocol):
    """Handles confined code's system calls. Call `answer` whenever `fileno` is readable."""

    def fileno(self) -> int: ...

    def answer(self) -> None: ...

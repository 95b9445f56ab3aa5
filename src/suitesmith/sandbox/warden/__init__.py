"""The process that stands between us and a confined command.

It stays outside the sandbox, answers the system calls that the kernel alone cannot judge, and
outlives us just long enough to end every process and remove the scratch folder. It is loaded by
path, so that it starts without importing the rest of suitesmith.
"""

from typing import Protocol, TypedDict


class Orders(TypedDict):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    confine: bool
    read: list[str]
    browse: list[str]
    """Folders whose names may be listed."""
    write: list[str]
    scratch: str
    """The folder under `write` that no other program uses. Its `shm` stands in for `/dev/shm`."""
    ports: list[int]
    sockets: bool
    """Whether other programs' Unix sockets may be reached, in the folders under `write`."""
    memory_bytes: int


class Answering(Protocol):
    """What answers the command's system calls, each time that its descriptor is readable."""

    def fileno(self) -> int: ...

    def answer(self) -> None: ...

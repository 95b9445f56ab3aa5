"""The process that stands between us and a confined command.

It stays outside the sandbox, answers the system calls that the kernel alone cannot judge, and
outlives us just long enough to end every process and remove the scratch folder. It is loaded by
path, so that it starts without importing the rest of suitesmith.
"""

from typing import TypedDict


class Orders(TypedDict):
    argv: list[str]
    cwd: str
    env: dict[str, str]
    confine: bool
    read: list[str]
    browse: list[str]
    """Folders whose names may be listed."""
    write: list[str]
    ports: list[int]
    sockets: bool
    memory_bytes: int

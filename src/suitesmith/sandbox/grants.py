"""What confined code is granted."""

import re

from msgspec import Struct


class Sandbox(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """By default: the interpreter and its libraries to read, and a scratch folder to write."""

    enabled: bool = True
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    """TCP ports to connect to or listen on."""
    sockets: bool = False
    """Unix sockets, wherever writing is allowed."""
    env: tuple[str, ...] = ()
    """Names of our environment variables to pass on."""
    memory_mb: int = 2048

    def advice(self, failures: str) -> str:
        """How to grant what `failures` suggest that the sandbox withheld, if anything."""
        hints = []
        if self.enabled and re.search(r"Errno (1|13|-2|-3)\]|Permission denied|gaierror", failures):
            hints.append(
                "The sandbox may have denied this. Grant a path with --allow-read PATH or "
                "--allow-write PATH, a TCP port with --allow-port N, and Unix sockets with "
                "--allow-sockets."
            )
        if re.search(r"KeyError: '[A-Z][A-Z0-9_]+'|environ|getenv", failures):
            hints.append("Tests see none of your variables; pass one with --allow-env NAME.")
        if "MemoryError" in failures:
            hints.append(f"Tests may use {self.memory_mb} MB; raise that with --memory MB.")
        return "\n".join(hints)

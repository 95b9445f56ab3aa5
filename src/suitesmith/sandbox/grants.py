"""The sandbox's settings: the paths, ports and variables that confined code may use."""

import re
import sys

from msgspec import Struct


class Sandbox(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """By default, code may read the interpreter and its libraries, and write a scratch folder."""

    enabled: bool = True
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    ports: tuple[int, ...] = ()
    """TCP ports on which confined code may connect to other programs, or listen for them."""
    sockets: bool = False
    """Whether code may connect to other programs' Unix sockets in writable folders."""
    env: tuple[str, ...] = ()
    """Names of our environment variables to pass on."""
    memory_mb: int = 2048

    @property
    def grants_service(self) -> bool:
        """Whether tests can reach another program, such as a database, that we cannot reset."""
        return bool(self.ports or self.sockets)

    def advice(self, failures: str) -> str:
        """Suggest the options that would allow what the sandbox denied, given the failure text."""
        hints = []
        if self.enabled and re.search(
            r"Errno (1|13|-2|-3)\]|Permission ?(denied|Error)|AccessDenied|gaierror", failures
        ):
            hints.append(
                "The sandbox may have denied this. Grant a path with --allow-read PATH or "
                "--allow-write PATH, another program's TCP port with --allow-port N, and its Unix "
                "socket with --allow-sockets and --allow-write on the folder. DNS can't be "
                "granted, and tests have UDP only where users may create a network namespace."
            )
            if sys.platform == "darwin":
                hints.append(
                    "macOS can't tell a test's own TCP server from the machine's other services, "
                    "so that takes --allow-port N too."
                )
        if self.enabled and "Function not implemented" in failures:
            hints.append("The sandbox allows only common system calls; --no-sandbox allows all.")
        if self.enabled and "Errno 18]" in failures:
            hints.append(
                "Before Linux 5.19, Landlock refuses some moves and links between folders as "
                "cross-device. Use a newer kernel, or --no-sandbox."
            )
        if re.search(r"KeyError: '[A-Z][A-Z0-9_]+'|environ|getenv", failures):
            hints.append("Tests see none of your variables; pass one with --allow-env NAME.")
        if "MemoryError" in failures:
            hints.append(f"Tests may use {self.memory_mb} MB; raise that with --memory MB.")
        return "\n".join(hints)

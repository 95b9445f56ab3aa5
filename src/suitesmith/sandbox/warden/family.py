"""The command and everything that it has started."""

import contextlib
import os
import signal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MAX_PROCESSES = 128
"""Stops a fork bomb."""


class Family:
    def __init__(self, leader: int, memory_bytes: int) -> None:
        self._leader = leader
        self._memory_bytes = memory_bytes
        self._status: int | None = None
        self._at_most = 1
        self._seen: list[psutil.Process] = []

    def status(self) -> int | None:
        """The command's exit status as a shell gives it, or None while it runs."""
        self._reap()
        return self._status

    def admit(self) -> bool:
        """Whether there is room for one more process."""
        if self._at_most >= MAX_PROCESSES:
            self._count()
        self._at_most += 1
        return self._at_most <= MAX_PROCESSES

    def watch(self, *, forks_are_counted: bool) -> None:
        """End the largest process if the family has outgrown its limits."""
        if forks_are_counted and self._at_most == 1:
            return
        import psutil

        sizes = {}
        for process in self._count():
            with contextlib.suppress(psutil.Error):
                sizes[process] = process.memory_info().rss
        # Forks share most of their pages, so the sum has more room than any one process.
        if len(sizes) > 2 * MAX_PROCESSES:
            self.end()
        elif sum(sizes.values()) > 2 * self._memory_bytes or (
            max(sizes.values(), default=0) > self._memory_bytes
        ):
            with contextlib.suppress(psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()

    def end(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._leader, signal.SIGKILL)
        if self._status is None:
            with contextlib.suppress(OSError):
                os.kill(self._leader, signal.SIGKILL)
                os.waitpid(self._leader, 0)
            self._status = 128 + signal.SIGKILL
        # Linux hands orphans to us. Elsewhere they are known only from the last count.
        strays = self._seen
        while self._reap() or strays:
            import psutil

            for process in [*strays, *self._count()]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            strays = []

    def _count(self) -> "list[psutil.Process]":
        import psutil  # Most commands end before it is needed.

        self._seen = psutil.Process().children(recursive=True)
        self._at_most = len(self._seen)
        return self._seen

    def _reap(self) -> bool:
        """Collect the dead, and say whether any child lives."""
        try:
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] == self._leader:
                    code = os.waitstatus_to_exitcode(found[1])
                    self._status = code if code >= 0 else 128 - code
        except ChildProcessError:
            return False
        return True

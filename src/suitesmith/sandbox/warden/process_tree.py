"""Limiting and killing the confined command and all the processes that it has started."""

import contextlib
import os
import signal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MAX_PROCESSES = max(256, 4 * (os.cpu_count() or 1))
"""The process limit: low enough to stop a fork bomb, high enough for a worker pool per core."""


class ProcessTree:
    def __init__(self, leader: int, memory_bytes: int) -> None:
        self.leader = leader
        self._memory_bytes = memory_bytes
        self._status: int | None = None
        self._count_bound = 1
        """An upper bound on the number of processes, which saves counting them each time."""
        self._seen: list[psutil.Process] = []

    def status(self) -> int | None:
        """The command's exit status as a shell gives it, or None while it runs."""
        self._reap()
        return self._status

    def admit(self, pid: int) -> None:
        """Count a new process or thread, and kill its process group if there are too many."""
        self._count_bound += 1
        if self._count_bound > MAX_PROCESSES and len(self._living_processes()) > MAX_PROCESSES:
            os.killpg(os.getpgid(pid), signal.SIGKILL)
            self._count_bound //= 2  # Delay the next recount, while that group is dying.

    def watch(self) -> None:
        """Kill the largest process if memory is over the limit, or all if there are too many."""
        import psutil

        sizes = {}
        for process in self._living_processes():
            with contextlib.suppress(psutil.Error):
                sizes[process] = process.memory_info().rss
        if len(sizes) > 2 * MAX_PROCESSES:
            self.end()
        elif max(sizes.values(), default=0) > self._memory_bytes or (
            sum(sizes.values()) > 2 * self._memory_bytes
            and sum(map(_proportional_memory, sizes)) > 2 * self._memory_bytes
        ):
            with contextlib.suppress(psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()

    def end(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.leader, signal.SIGKILL)
        if self._status is None:
            with contextlib.suppress(OSError):
                os.kill(self.leader, signal.SIGKILL)
                os.waitpid(self.leader, 0)
            self._status = 128 + signal.SIGKILL
        # Linux reparents orphans to the warden. On macOS, we know only the processes last seen.
        strays = self._seen
        while self._reap() or strays:
            import psutil

            for process in [*strays, *psutil.Process().children(recursive=True)]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            strays = []

    def _living_processes(self) -> "list[psutil.Process]":
        import psutil  # Imported late: most commands end before this runs.

        self._seen = list(filter(_is_alive, psutil.Process().children(recursive=True)))
        self._count_bound = len(self._seen)
        return self._seen

    def _reap(self) -> bool:
        """Reap the children that have exited, and return whether any is still running."""
        try:
            while (found := os.waitpid(-1, os.WNOHANG))[0]:
                if found[0] == self.leader:
                    code = os.waitstatus_to_exitcode(found[1])
                    self._status = code if code >= 0 else 128 - code
        except ChildProcessError:
            return False
        return True


def _is_alive(process: "psutil.Process") -> bool:
    """Whether `process` is not a zombie. A worker may have many zombies that it has yet to reap."""
    import psutil

    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _proportional_memory(process: "psutil.Process") -> int:
    """The PSS of `process`: its memory, with shared pages split among the sharers. Slow."""
    import psutil

    with contextlib.suppress(psutil.Error):
        try:
            memory = process.memory_full_info()
        except psutil.AccessDenied:  # On macOS this needs root.
            return process.memory_info().rss
        return getattr(memory, "pss", memory.uss)
    return 0

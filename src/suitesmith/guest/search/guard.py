"""Keeping the search alive and repeatable, whatever the code under test does.

This is no sandbox: the runner's is. It stops an execution that no test should hold, and says why.
"""

import contextlib
import datetime
import io
import os
import resource
import signal
import socket
import sys
import time
import warnings
from typing import Any

from ..budget import Exhausted
from ..plugins.perturb import move_clock

_TICK = 0.05
_CPU_SECONDS, _WALL_SECONDS = 0.3, 5.0
"""The limits of one execution, for what step counts cannot see: work in C, and waiting."""
_FATAL_CPU_SECONDS = 2.0
"""When even signals can't stop an execution, the process ends and the supervisor starts again."""
_SPARE_MEMORY = 256 * 2**20
_LONGEST_NAP = 0.02
CLOCKS = ((946_728_000.0, 0.0), (3_203_745_643.0, 0.3))
"""The time, and the seconds between two readings: a day in 2000 on an endlessly fast machine, and
one in 2071 on a very slow one. A result that is the same for both owes nothing to the clock."""
_monotonic = time.monotonic

_EFFECTS = {
    "needs the network": ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.sendto"),
    "starts a process": ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn"),
    "uses files": ("open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rename"),
    "reads the terminal": ("builtins.input", "builtins.breakpoint"),
    "changes the process": ("os.chdir", "os.putenv", "os.unsetenv", "os.kill", "os.killpg"),
}
_EFFECTS["needs the network"] += ("socket.gethostbyname", "urllib.Request", "http.client.connect")
_EFFECTS["uses files"] += ("os.rmdir", "os.chmod", "os.symlink", "shutil.rmtree", "sqlite3.connect")
_REASONS = {event: reason for reason, events in _EFFECTS.items() for event in events}


class Unfit(BaseException):
    """The execution did something that a generated test must not."""


class Guard:
    """Use as a context around each execution, then read `problem`, `printed` and `warned`."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self.overran = False
        """Whether it took a timer to stop the execution."""
        self.printed = io.StringIO()
        self.warned: Warning | None = None
        self._now, self._pace = CLOCKS[0]
        self._executions = 0
        self._active = False
        self._watched = (0, 0.0, 0.0)

    def install(self) -> None:
        """Take over this process for good. Call it before importing the code under test."""
        sys.addaudithook(self._audit)
        sys.stdout, sys.stderr, sys.stdin = self.printed, _Sink(), io.StringIO()
        warnings.simplefilter("always")
        warnings.showwarning = self._warn  # type: ignore[assignment]
        move_clock(datetime.timedelta(0))
        for name in ("time", "monotonic", "perf_counter"):
            setattr(time, name, self._read_clock)
            setattr(time, f"{name}_ns", lambda: int(self._read_clock() * 1e9))
        time.sleep = self.nap

    def watch(self) -> None:
        """Start the timers and limit memory, neither of which a fork should inherit."""
        signal.signal(signal.SIGALRM, self._tick)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_VIRTUAL, _FATAL_CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
        # Filling gigabytes takes seconds; failing to get them takes none.
        with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as status:
            size = int(status.read().split()[0]) * resource.getpagesize()
            limit = size + _SPARE_MEMORY
            resource.setrlimit(
                resource.RLIMIT_AS, (limit, resource.getrlimit(resource.RLIMIT_AS)[1])
            )

    def set_clock(self, clock: tuple[float, float]) -> None:
        self._now, self._pace = clock

    def _read_clock(self) -> float:
        self._now += self._pace
        return self._now

    def __enter__(self) -> None:
        self.problem, self.overran = None, False
        self._executions += 1
        self._active = True

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._active = False
        if kind is not None and self.problem is None:
            self.problem = SLOW
        return True

    def take_output(self) -> tuple[str, Warning | None]:
        """What was printed and the first warning, since the last time of asking."""
        text, warned, self.warned = self.printed.getvalue(), self.warned, None
        if text:
            self.printed.seek(0)
            self.printed.truncate()
        return text, warned

    def stop(self, problem: str) -> None:
        self.problem = self.problem or problem  # The code may swallow the exception.
        raise Unfit

    def nap(self, seconds: Any) -> None:
        if self._active and seconds > _LONGEST_NAP:
            self.stop("sleeps")

    def _warn(self, warning: Any, *_: object, **__: object) -> None:
        if not isinstance(warning, ResourceWarning | SyntaxWarning):
            self.warned = self.warned or warning

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        # The sandbox refuses a socket before it can connect. Only asyncio's pair is let through.
        if self._active and event == "socket.__new__" and args[1] != socket.AF_UNIX:
            self.stop("needs the network")
        if self._active and event in _REASONS and not _reads_code_or_data(event, args):
            self.stop(_REASONS[event])

    def _tick(self, *_: object) -> None:
        execution, cpu, wall = self._watched
        if not self._active or execution != self._executions:
            self._watched = (self._executions, time.process_time(), _monotonic())
            signal.setitimer(signal.ITIMER_VIRTUAL, _FATAL_CPU_SECONDS)
        elif time.process_time() - cpu > _CPU_SECONDS or _monotonic() - wall > _WALL_SECONDS:
            self.problem, self.overran = SLOW, True
            raise Exhausted


SLOW = "takes too long or returns too much"


def _reads_code_or_data(event: str, args: tuple[Any, ...]) -> bool:
    """Imports and a package's own data files are read from under the import path."""
    if event not in ("open", "os.listdir", "os.scandir") or not isinstance(
        args[0], str | os.PathLike
    ):
        return False
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    return not writes and str(args[0]).startswith(tuple(filter(os.path.isabs, sys.path)))


class _Sink(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)

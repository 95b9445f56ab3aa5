"""Limits on time, memory and threads, which keep the search alive whatever the code does.

This is not a sandbox: the runner provides that. The guard stops an execution that is unfit to be a
test, and records why.
"""

import contextlib
import io
import logging
import os
import resource
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from ...budget import Exhausted
from ...values.forms.base import TooLarge
from ..model.problems import Fault, UnusableCase
from ..model.project import module_name_of

SLOW = "takes too long or returns too much"
WAITS = "waits for something that no test provides"
LEAVES_THREADS = "leaves threads running"
UNREADABLE = "its result can't be examined"

_SEARCH = os.path.dirname(os.path.dirname(__file__))
_TICK = 0.05
_CPU_SECONDS, _IDLE_TICKS = 0.3, 5
"""Limits on one execution's CPU time and waiting, which the tracer's step count can't see."""
_FATAL_CPU_SECONDS = 2.0
"""CPU time after which the process is killed and restarted, for uninterruptible C code."""
_SPARE_MEMORY = 256 * 2**20
"""Bytes that one execution may allocate. A test that needs more is not kept."""
_MAX_THREADS_LEFT = 16
"""The limit on threads left by earlier executions: they can't be killed, and use up memory."""
OUT_OF_TIME = 75
"""The exit status of a search that is stopped at its deadline."""
wall_clock, _exit = time.monotonic, os._exit
"""The real functions, saved because a case may patch them."""


class Guard:
    """A context manager to wrap each execution in. It swallows errors; read `problem` after."""

    def __init__(self, is_ours: Callable[[str], bool], deadline: float) -> None:
        """`is_ours` tells whether a module's name belongs to the project."""
        self._is_ours, self._deadline = is_ours, deadline
        self.problem: str | None = None
        self.hit_limit = False
        """Whether the execution hit the limit on time or memory."""
        self.active = False
        self.listeners: dict[str, Callable[[str, tuple[Any, ...]], None]] = {}
        """For each audit event, the function to call if it happens during an execution."""
        self._streams = _Captured(), _Captured()
        self._warned: Warning | None = None
        self._executions = 0
        self._threads_left = 0
        self._watched = (0, 0.0, 0)
        """The execution that `_tick` is watching: its number, the CPU time at its first tick, and
        the count of voluntary context switches at the latest tick."""
        self._idle, self._waited = 0, 0.0
        self._memory_before = 0

    def install(self) -> None:
        """Install the hooks, timers and limits. They stay until the process ends."""
        sys.addaudithook(self._audit)
        self._limit_threads()
        sys.stdout, sys.stderr = self._streams
        logging.root.handlers = [logging.NullHandler()]  # pytest's handlers keep every record.
        warnings.resetwarnings()
        warnings.simplefilter("always")
        warnings.showwarning = self._warn  # type: ignore[assignment]
        signal.signal(signal.SIGALRM, self._tick)
        signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_VIRTUAL, _FATAL_CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
        _limit_memory()
        self._memory_before = _memory_touched()

    def __enter__(self) -> None:
        self.problem, self.hit_limit = None, False
        self._executions += 1
        self._threads_left = threading.active_count() - 1
        self.active = True

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        self.active = False
        sys.stdout, sys.stderr = self._streams
        if error is not None and self.problem is None:
            self.problem = _problem_of(error)
        self._check_memory()
        self._memory_before = _memory_touched()
        return True

    def take_output(self) -> tuple[str, str, Warning | None]:
        """Return and clear the captured standard output, standard error and first warning."""
        warned, self._warned = self._warned, None
        return self._streams[0].take(), self._streams[1].take(), warned

    def time_spent(self) -> float:
        """Count seconds of CPU time and of waiting, but not time lost to other programs."""
        return time.process_time() + self._waited

    def stop(self, problem: str) -> NoReturn:
        self.problem = self.problem or problem  # The code may swallow the exception.
        raise UnusableCase(problem)

    def _warn(self, warning: Any, *_: object, **__: object) -> None:
        """Record a warning only if the project issued it. Libraries' warnings vary by version."""
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        caller = next(
            each for each in frames if "warnings" not in module_name_of(each).split(".")[0]
        )
        is_own = self._is_ours(module_name_of(caller))
        # Skip resource and "never awaited" warnings: garbage collection decides their timing.
        is_timely = not isinstance(warning, ResourceWarning) and "awaited" not in str(warning)
        if is_own and is_timely and any("warn" in name for name in caller.f_code.co_names):
            self._warned = self._warned or warning

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if self.active and event in self.listeners:
            self.listeners[event](event, args)

    def _limit_threads(self) -> None:
        start = threading.Thread.start

        def checked_start(thread: threading.Thread) -> None:
            if self.active and self._threads_left > _MAX_THREADS_LEFT:
                self.stop(LEAVES_THREADS)
            start(thread)

        threading.Thread.start = checked_start  # type: ignore[method-assign, assignment]

    def _check_memory(self) -> bool:
        """Reject the execution if it took too much memory, and return whether it did.

        This is for systems on which `_limit_memory` has no effect.
        """
        is_too_much = _memory_touched() - self._memory_before > _SPARE_MEMORY
        if is_too_much:
            self.problem, self.hit_limit = SLOW, True
        return is_too_much

    def _tick(self, *_: object) -> None:
        if wall_clock() > self._deadline:
            _exit(OUT_OF_TIME)
        if self.active and self._check_memory():
            raise Exhausted
        execution, cpu, waits = self._watched
        # A blocked process sleeps again after each tick, adding a voluntary context switch.
        waits_now = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
        if not self.active or execution != self._executions:
            self._watched, self._idle = (self._executions, time.process_time(), waits_now), 0
            signal.setitimer(signal.ITIMER_VIRTUAL, _FATAL_CPU_SECONDS)
            return
        worked = time.process_time() - cpu
        self._watched = execution, cpu, waits_now
        if waits_now > waits:
            self._idle += 1
            self._waited += _TICK
        # Code that also uses the CPU may be polling, so it gets ten times as long.
        is_blocked = self._idle >= _IDLE_TICKS * (1 if worked < _TICK / 5 else 10)
        if worked > _CPU_SECONDS or is_blocked:
            self.problem, self.hit_limit = SLOW if worked > _CPU_SECONDS else WAITS, True
            raise Exhausted


def _memory_touched() -> int:
    """Estimate, from page faults, the bytes that this process has ever used, freed or not."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt * resource.getpagesize()


def _limit_memory() -> None:
    """On Linux, make a huge allocation fail at once, instead of taking seconds to fill.

    This limits data, not address space, since each thread reserves 64 MB of that without using it.
    """
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as status:
        data = int(status.read().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (data + _SPARE_MEMORY, hard))


def _problem_of(error: BaseException) -> str:
    """Turn an exception that escaped `StepRunner` into the reason why the case is unusable."""
    if isinstance(error, UnusableCase):
        return error.problem
    is_too_big = isinstance(error, TooLarge | MemoryError | RecursionError)
    if is_too_big or not isinstance(error, Exception):
        return SLOW
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    if frame.f_code.co_filename.startswith(_SEARCH) and not isinstance(error, OSError):
        return Fault("".join(traceback.format_exception(error, limit=-4)))
    return UNREADABLE


class _Captured(io.TextIOWrapper):
    def __init__(self) -> None:
        self._bytes = io.BytesIO()
        super().__init__(self._bytes, encoding="utf-8", newline="", write_through=True)

    def close(self) -> None:
        pass

    def take(self) -> str:
        if not self._bytes.tell():
            return ""
        text = self._bytes.getvalue().decode(errors="replace")
        self._bytes.seek(0)
        self._bytes.truncate()
        return text

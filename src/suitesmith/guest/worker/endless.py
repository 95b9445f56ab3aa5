"""Stopping a trial whose loop will never end, and sparing one that is only waiting.

If a mutant removes the `sleep` from a loop that polls until a deadline, the loop iterates millions
of times and still ends. So a loop that has used up its iterations is watched for a few more. If it
reads the clock or polls something, or another thread could end it, only the time limits apply.
"""

import _thread
import sys
from types import FrameType
from typing import Any

from .. import budget
from . import forks

_WATCHED_ITERATIONS = 2000
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
_POLLS = {
    *_CLOCKS,
    *(f"{clock}_ns" for clock in _CLOCKS),
    *("now", "utcnow", "today", "times"),
    *("waitpid", "stat", "lstat", "access", "listdir", "scandir", "open", "flock"),
    *("select", "poll", "recv", "recv_into", "connect", "connect_ex", "_accept"),
}
"""Built-in functions that a polling loop calls, to check the time or the outside world."""


def limit_loops(iterations: int | None) -> None:
    """End this process as timed out if its loops exceed `iterations` and are not polling."""
    budget.on_exhausted = _watch
    budget.start(iterations or sys.maxsize)


def _watch() -> bool:
    if _thread._count():
        budget.start(sys.maxsize)
    else:
        budget.on_exhausted = forks.out_of_time
        budget.start(_WATCHED_ITERATIONS)
        sys.setprofile(_on_call)
    return True


def _on_call(frame: FrameType, event: str, function: Any) -> None:
    if event == "c_call" and function.__name__ in _POLLS:
        sys.setprofile(None)
        budget.start(sys.maxsize)

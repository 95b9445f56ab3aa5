"""Detecting a deadlocked trial, so that it ends at once and not at its time limit.

The walker sends `PROBE` to a trial that is overdue and idle. Only waits that we can recognise
count. In any other case the trial runs on until its wall-clock limit.
"""

import dis
import os
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

PROBE = signal.SIGURG
"""The signal that requests a deadlock check. A process with no handler ignores `SIGURG`."""
_IDLE_CPU_SECONDS = 0.001
_WAITS_WITH_A_TIMEOUT = {"Condition.wait", "Thread.join", "Thread._wait_for_tstate_lock"}
_ENDLESS_WAITS = {("threading", "_shutdown"), ("concurrent.futures.thread", "_worker")}
_list_folder, _cpu_seconds = os.listdir, time.process_time  # Tests may patch these.


def on_deadlock(end: Callable[[], object]) -> None:
    """Call `end` when two probes in a row find a deadlock, with no work done between them."""
    deadlocked_at: float | None = None

    def probe(_: int, frame: FrameType | None) -> None:
        nonlocal deadlocked_at
        idle = deadlocked_at is not None and _cpu_seconds() - deadlocked_at < _IDLE_CPU_SECONDS
        try:
            deadlocked = _is_deadlocked(frame)
        except Exception:  # Such as no /proc. An exception from here would fail the test.
            deadlocked = False
        if deadlocked and idle:
            end()
        deadlocked_at = _cpu_seconds() if deadlocked else None

    signal.signal(PROBE, probe)


def _is_deadlocked(main: FrameType | None) -> bool:
    here = sys._getframe()
    frames = [main if frame is here else frame for frame in sys._current_frames().values()]
    return (
        len(frames) == len(_list_folder("/proc/self/task"))  # No thread of a native library.
        and "multiprocessing.synchronize" not in sys.modules  # Other processes share its locks.
        and not _awaits_signal()
        and all(frame and _waits_for_a_thread(frame) for frame in frames)
    )


def _awaits_signal() -> bool:
    handled = {number for number in signal.valid_signals() if callable(signal.getsignal(number))}
    return bool(handled - {PROBE, signal.SIGINT} or signal.getitimer(signal.ITIMER_REAL)[0])


def _waits_for_a_thread(frame: FrameType) -> bool:
    """Whether `frame` is in a wait that has no time limit, and that only a thread can end."""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_qualname
    if (module, function) in _ENDLESS_WAITS:
        return True
    if module == "threading" and function in _WAITS_WITH_A_TIMEOUT:
        return frame.f_locals["timeout"] in (None, -1)
    if module == "selectors" and frame.f_back and frame.f_back.f_code.co_name == "_run_once":
        # An asyncio loop with no timer, and with only the pipe by which threads wake it.
        pipes = frame.f_locals["self"].get_map()
        return frame.f_back.f_locals["timeout"] is None and len(pipes) == 1
    return _takes_a_lock(frame)


def _takes_a_lock(frame: FrameType) -> bool:
    """Whether `frame` is stopped at `with lock:` or `lock.acquire()`."""
    steps = [
        step
        for step in dis.get_instructions(frame.f_code)
        if step.offset <= frame.f_lasti and step.opname not in ("PRECALL", "CACHE")
    ]
    if steps[-1].opname == "BEFORE_WITH":
        return True
    name = steps[-2].argrepr.removeprefix("NULL|self + ").removesuffix(" + NULL|self")
    return steps[-1].opname == "CALL" and not steps[-1].arg and name in ("acquire", "__enter__")

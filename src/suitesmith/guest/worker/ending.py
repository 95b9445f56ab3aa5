"""The end of a pytest run, which can fail after every test has passed.

At that stage pytest reports unraisable exceptions, plugins may set the exit status, and Python
waits for every thread that is not a daemon.
"""

import atexit
import gc
import threading
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import pytest

from .forks import Channel
from .session import describe

_BASELINE_WAIT_SECONDS = 3
_collect = gc.collect


def unfreeze_on_gc_calls() -> None:
    """Make `gc.collect` and `gc.get_objects` first unfreeze the objects that we froze for speed."""

    def unfreezing(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            gc.unfreeze()
            return function(*arguments, **options)

        return call

    vars(gc).update(collect=unfreezing(gc.collect), get_objects=unfreezing(gc.get_objects))


def end_run(session: pytest.Session) -> str | None:
    """Do all that pytest and Python do after the last test. Returns why that failed, if it did."""
    gc.collect = _collect
    # Garbage-collecting frozen objects is slow, and matters only if its warnings are errors.
    if _unraisable_is_an_error():
        gc.unfreeze()
    try:
        session.config.hook.pytest_sessionfinish(session=session, exitstatus=pytest.ExitCode.OK)
        session.config._ensure_unconfigure()
    except pytest.exit.Exception as stop:
        session.exitstatus = stop.returncode or session.exitstatus
    except Exception as error:
        return describe(error)
    vars(threading)["_shutdown"]()  # What the interpreter calls as it exits.
    atexit._run_exitfuncs()
    return f"pytest exits with status {int(session.exitstatus)}" if session.exitstatus else None


def report_ending(session: pytest.Session, channel: Channel) -> None:
    """End the baseline's run, and report an `ending`: None if clean, else the error message."""

    def give_up() -> None:
        problem = f"the process is still running {_BASELINE_WAIT_SECONDS} s after the last test"
        channel.finish(lambda: channel.report("ending", problem))

    timer = threading.Timer(_BASELINE_WAIT_SECONDS, give_up)
    timer.daemon = True
    timer.start()
    problem = end_run(session)
    timer.cancel()
    channel.report("ending", problem)


def _unraisable_is_an_error() -> bool:
    return any(
        action == "error" and issubclass(pytest.PytestUnraisableExceptionWarning, category)
        for action, _, category, _, _ in warnings.filters
    )

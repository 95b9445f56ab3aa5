"""Stopping the optional steps of `write` when `--budget` runs out, or on Ctrl-C."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from suitesmith.errors import SuitesmithError
from suitesmith.runner import Runner
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.write.searching import Searched

MIN_SECONDS = 15.0
"""The least time that each optional step gets, so that a small budget still gives a score."""


class CutShortError(Exception):
    def __init__(self, *, by_user: bool) -> None:
        super().__init__("it was interrupted" if by_user else "--budget ran out")
        self.by_user = by_user


@contextmanager
def within_budget(searched: Searched, suites: SuiteRunner) -> Iterator[SuiteRunner]:
    """Yield the runner for an optional step. Raise `CutShortError` if the step is stopped."""
    if searched.is_interrupted:
        raise CutShortError(by_user=True)
    try:
        if searched.deadline == math.inf:
            yield suites
        else:
            seconds = max(searched.deadline - time.monotonic(), MIN_SECONDS)
            with _runner_for(seconds, suites) as runner:
                yield suites._replace(runner=runner)
    except KeyboardInterrupt:
        raise CutShortError(by_user=True) from None


@contextmanager
def _runner_for(seconds: float, suites: SuiteRunner) -> Iterator[Runner]:
    """Yield a new runner that is interrupted after `seconds`, and can't be used after that."""
    end = time.monotonic() + seconds
    with Runner(suites.runner.sandbox) as runner:
        timer = threading.Timer(seconds, runner.interrupt)
        timer.start()
        try:
            yield runner
        except SuitesmithError:
            if time.monotonic() < end:
                raise
            raise CutShortError(by_user=False) from None
        finally:
            timer.cancel()

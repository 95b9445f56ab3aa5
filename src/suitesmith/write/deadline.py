"""Cutting short, when `--budget` runs out or on Ctrl-C, the steps that a file can do without."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from suitesmith.errors import SuitesmithError
from suitesmith.runner import Runner
from suitesmith.search.trying import SuiteRunner
from suitesmith.write.searching import Searched

LEAST_SECONDS = 15.0
"""For each such step, however little is left: a small budget should still give a score."""


class CutShortError(Exception):
    def __init__(self, *, by_user: bool) -> None:
        super().__init__("it was interrupted" if by_user else "--budget ran out")
        self.by_user = by_user


@contextmanager
def in_time(searched: Searched, suites: SuiteRunner) -> Iterator[SuiteRunner]:
    """Gives what to run the step with, and raises `CutShortError` if it may not finish."""
    if searched.is_interrupted:
        raise CutShortError(by_user=True)
    try:
        if searched.deadline == math.inf:
            yield suites
        else:
            seconds = max(searched.deadline - time.monotonic(), LEAST_SECONDS)
            with _runner_for(seconds, suites) as runner:
                yield suites._replace(runner=runner)
    except KeyboardInterrupt:
        raise CutShortError(by_user=True) from None


@contextmanager
def _runner_for(seconds: float, suites: SuiteRunner) -> Iterator[Runner]:
    """A runner of its own, since one that was interrupted serves no more."""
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

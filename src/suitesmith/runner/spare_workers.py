"""Spare workers, which use the cores that sleeping or blocked trials leave idle.

Before each request, a spare worker waits until fewer threads are running on the whole machine than
there are regular workers. So on a busy machine it never starts.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from suitesmith.records.mutant import Verdict
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.walking import Point, Result, Walk
from suitesmith.runner.worker import Response
from suitesmith.sandbox import Sandbox

T = TypeVar("T")

_SPARE_WORKERS = 6
_LOADAVG = Path("/proc/loadavg")
_POLL_SECONDS = 0.004
_POLLS_TO_START, _POLLS_TO_CONTINUE = 20, 2
"""Idle polls in a row needed to start a spare worker, which is costly, and to send a request."""


def spare_worker_count(workers: int, sandbox: Sandbox) -> int:
    """How many spares to allow: 0 with one worker, or if tests may share a file or a service."""
    is_isolated = sandbox.enabled and not sandbox.write and not sandbox.grants_service
    return _SPARE_WORKERS if workers > 1 and is_isolated and _running_threads() else 0


class IdleCores:
    """Makes spare workers wait for an idle core."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._polling = threading.Lock()
        self._queue_is_empty = threading.Event()
        self.has_used_spares = False

    def next_round(self) -> None:
        self._queue_is_empty.clear()

    def as_regular(self, work: Iterator[T]) -> Iterator[T]:
        """Do a regular worker's `work`. When it ends the queue is empty, so spares stop waiting."""
        try:
            yield from work
        finally:
            self._queue_is_empty.set()

    def as_spare(self, work: Callable[[], Iterator[T]]) -> Iterator[T]:
        """Do `work` once a core is idle, unless the regular workers have done it all by then."""
        if self._wait(_POLLS_TO_START):
            self.has_used_spares = True
            yield from work()

    def throttled(self, ask: Ask) -> Ask:
        """Wrap `ask` so that each request first waits for an idle core."""

        def ask_when_idle(job: Job) -> Response:
            self._wait(_POLLS_TO_CONTINUE)
            return ask(job)

        return ask_when_idle

    def _wait(self, polls: int) -> bool:
        """Wait until `polls` polls in a row find an idle core. False if the queue empties first."""
        with self._polling:  # One spare polls at a time, or all would take the same core.
            idle_polls = 0
            while idle_polls < polls:
                if self._queue_is_empty.wait(_POLL_SECONDS):
                    return False
                others = _running_threads() - 1
                idle_polls = idle_polls + 1 if others < self._workers else 0
        return True


class CrowdedWalk(Walk):
    """A `Walk` for runs that have spare workers, and so may have more trials than cores.

    Sleeping trials can wake together and delay each other, which could fail a test that measures
    time. So a kill by a test that sleeps or blocks is run a second time.
    """

    def __init__(self, ask: Ask, job: Job, suite: Suite, cores: IdleCores) -> None:
        super().__init__(ask, job, suite)
        self._cores = cores

    def trial(
        self,
        point: Point,
        plans: Sequence[MutantPlan],
        tests: list[int] | None = None,
        **options: Any,
    ) -> Result | None:
        result = super().trial(point, plans, tests, **options)
        if result is None or result.verdict is not Verdict.KILLED or result.through_target:
            return result
        if self._cores.has_used_spares and self._suite.waits(result.index):
            return super().trial(point, plans, tests, **options)
        return result


def _running_threads() -> int:
    """How many threads are running or ready to run, the caller's included. 0 if unknown."""
    try:
        return int(_LOADAVG.read_text().split()[3].partition("/")[0])
    except OSError:
        return 0

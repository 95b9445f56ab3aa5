"""The table of tests against mutants: every test that a mutant fails, and not only the first."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from suitesmith.records.mutant import Mutant
from suitesmith.runner.baseline import Baseline
from suitesmith.runner.jobs import Job
from suitesmith.runner.judging import Team
from suitesmith.runner.plans import WORTH_SKIPPING_SECONDS, Plan, Suite
from suitesmith.runner.threads import drain, interleave
from suitesmith.runner.walking import Point, Result, Walk


def rows(
    team: Team, job: Job, baseline: Baseline, mutants: Mapping[str, Sequence[Mutant]]
) -> Iterator[tuple[str, Mutant, Result | None]]:
    """Each mutant with its path and a trial that went on after failures, if one could be made.

    A verdict is for `Judge` to give. These trials only say which tests share in a kill.
    """
    suite = Suite(baseline)
    plans = suite.plans(job["sources"], mutants)
    waiting = deque(sorted(plans, key=lambda plan: -1 if plan.point is None else plan.point))
    too_early = set(baseline.collected.already_imported)
    controls: dict[object, bool] = {}

    def trial(walk: Walk, plan: Plan, point: Point) -> Result | None:
        for tests in _selections(suite, plan, point):
            if (key := (point, *(tests or ()))) not in controls:
                control = walk.trial(point, [], tests)
                controls[key] = control is not None and not control.verdict.caught
            if controls[key]:
                return walk.trial(point, [plan], tests, keep_going=True)
        return None

    def work(walk: Walk) -> Iterator[tuple[str, Mutant, Result | None]]:
        for plan in drain(waiting):
            points: list[Point | None] = [plan.point, "import", "start"]
            tried = ["process"] if plan.path in too_early else points
            results = (trial(walk, plan, point) for point in tried if point is not None)  # type: ignore[arg-type]
            yield plan.path, plan.mutant, next(filter(None, results), None)
        walk.stop()

    return interleave([work(Walk(ask, job, suite)) for ask in team.workers], team.interrupt)


def _selections(suite: Suite, plan: Plan, point: Point) -> Iterator[list[int] | None]:
    """The tests that reach the mutant, if leaving out the others saves time; then all (None)."""
    if isinstance(point, int):
        reaching = sorted({*plan.reached.tests, *plan.reach.unknown})
        if suite.seconds_from(point) - suite.seconds(reaching) > WORTH_SKIPPING_SECONDS:
            yield reaching
    yield None

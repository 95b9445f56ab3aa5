"""The kill matrix: every test that fails with each mutant, and not only the first."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from suitesmith.records.mutant import Mutant
from suitesmith.runner.baseline import Baseline
from suitesmith.runner.controls import Controls
from suitesmith.runner.jobs import Job
from suitesmith.runner.judging import Team
from suitesmith.runner.plans import WORTH_SKIPPING_SECONDS, MutantPlan, Suite
from suitesmith.runner.threads import drain, interleave
from suitesmith.runner.walking import Point, Result, Walk, passed

_FRESH_IMPORT_POINTS: tuple[Point, ...] = ("import", "start", "process")


def rows(
    team: Team, job: Job, baseline: Baseline, mutants: Mapping[str, Sequence[Mutant]]
) -> Iterator[tuple[str, Mutant, Result | None]]:
    """Yield `(path, mutant, result)` for trials that don't stop at the first failure.

    The result is None if no trial could start. Verdicts come from `Judge`, not from these trials.
    """
    suite = Suite(baseline, has_service=team.has_service)
    plans = suite.plans(job["sources"], mutants)
    waiting = deque(sorted(plans, key=lambda plan: -1 if plan.point is None else plan.point))
    imported_by_pytest = set(baseline.collected.already_imported)
    controls = Controls(
        suite, job["sources"], [p for p in plans if p.path not in imported_by_pytest]
    )
    swaps_work, passing = cache(controls.swaps_work), dict[object, bool]()

    def swapped(walk: Walk, plan: MutantPlan) -> Result | None:
        if plan.point is None or plan.path in imported_by_pytest or not swaps_work(walk):
            return None
        for tests in _selections(suite, plan, plan.point):
            if (key := (plan.point, *(tests or ()))) not in passing:
                passing[key] = passed(walk.trial(plan.point, [], tests))
            if passing[key]:
                return walk.trial(plan.point, [plan], tests, keep_going=True)
        return None

    def imported(walk: Walk, plan: MutantPlan) -> Result | None:
        points = (
            _FRESH_IMPORT_POINTS[-1:] if plan.path in imported_by_pytest else _FRESH_IMPORT_POINTS
        )
        sound = (point for point in points if controls.is_sound(walk, point))
        return next(filter(None, (walk.trial(p, [plan], keep_going=True) for p in sound)), None)

    def work(walk: Walk) -> Iterator[tuple[str, Mutant, Result | None]]:
        unswappable = []  # Kept for last, since they need another walker.
        for plan in drain(waiting):
            if plan.point is None:
                yield plan.path, plan.mutant, imported(walk, plan)
            elif result := swapped(walk, plan):
                yield plan.path, plan.mutant, result
            else:
                unswappable.append(plan)
        yield from ((plan.path, plan.mutant, imported(walk, plan)) for plan in unswappable)
        walk.stop()

    return interleave([work(walk) for walk in team.walks(job, suite)], team.interrupt)


def _selections(suite: Suite, plan: MutantPlan, point: int) -> Iterator[list[int] | None]:
    """Yield the tests that reach the mutant, if running only them saves time; then None (all)."""
    reaching = sorted(plan.possible_killers)
    if suite.seconds_from(point) - suite.seconds(reaching) > WORTH_SKIPPING_SECONDS:
        yield reaching
    yield None

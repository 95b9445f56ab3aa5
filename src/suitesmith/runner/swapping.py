"""Judging mutants by hot swap, in a fork made just before the first test that reaches them."""

import heapq
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from suitesmith.records.mutant import Verdict
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.sharing import share_of_a_run
from suitesmith.runner.threads import drain
from suitesmith.runner.walking import Result, Walk

Judged = tuple[MutantPlan, Result]

_BATCH_SIZE = 8
"""How many mutants a worker takes at once. They share a fork point, and so one control run."""
_RECENT_KILLERS = 4
_TYPICAL_SURVIVAL_RATE = 0.15
"""Used only to estimate whether confirming survivors in shared runs would save time."""


class SwapJudge:
    """Judges mutants by hot swap. Shared by all workers.

    The mutants that still need a whole run are left in `survivors` and `undecided`.
    """

    def __init__(
        self, suite: Suite, plans: Sequence[MutantPlan], last_killers: Mapping[tuple[str, str], str]
    ) -> None:
        self.survivors: list[MutantPlan] = []
        """Mutants that passed the tests that reach them, and still need a whole run."""
        self.undecided: list[MutantPlan] = []
        """Mutants that could not be swapped in, or whose kills could not be confirmed."""
        self._suite = suite
        by_point: defaultdict[int, list[MutantPlan]] = defaultdict(list)
        for plan in plans:
            if plan.point is not None:
                by_point[plan.point].append(plan)
        self._batches = deque(
            (point, by_point[point][start : start + _BATCH_SIZE])
            for point in sorted(by_point)
            for start in range(0, len(by_point[point]), _BATCH_SIZE)
        )
        places = {name: index for index, name in enumerate(suite.names)}
        self._last_killers = {key: places[t] for key, t in last_killers.items() if t in places}
        self._killers: dict[tuple[str, int], list[int]] = {}
        """By function, the tests that killed its mutants, the most recent first."""
        self._passed_before: dict[int, float] = {}
        """By fork point, the index of the furthest test that a trial reached with no failure."""
        self._controls: dict[tuple[int, ...], bool] = {}
        whole_run = suite.collection_seconds + suite.seconds_from(0)
        self._shared_run_seconds = whole_run * share_of_a_run(_TYPICAL_SURVIVAL_RATE * len(plans))

    def results(self, walk: Walk, swaps_work: Callable[[Walk], bool]) -> Iterator[Judged]:
        if self._batches and not swaps_work(walk):
            self.undecided += (plan for _, plans in drain(self._batches) for plan in plans)
        to_repeat: list[tuple[int, int, MutantPlan, Result]] = []
        order = itertools.count()
        for point, plans in drain(self._batches):
            while to_repeat and to_repeat[0][0] <= point:
                yield from self._repeat_kill(walk, *heapq.heappop(to_repeat)[2:])
            kills = []
            for plan in plans:
                result, in_order = self._run_mutant(walk, plan, point)
                if result is None:
                    self.undecided.append(plan)
                elif result.verdict is not Verdict.SURVIVED:
                    if in_order:
                        kills.append((plan, result))
                    else:
                        heapq.heappush(to_repeat, (result.index, next(order), plan, result))
                elif in_order and not plan.moves_lines:
                    yield plan, result
                else:
                    self.survivors.append(plan)
            yield from self._confirmed_kills(walk, point, kills)
        for _, _, plan, result in sorted(to_repeat):
            yield from self._repeat_kill(walk, plan, result)

    def _run_mutant(self, walk: Walk, plan: MutantPlan, point: int) -> tuple[Result | None, bool]:
        """Run the mutant's likely killers, then more tests. Returns `(result, skipped_none)`.

        For a kill, `skipped_none` means that every test from `point` to the killer ran.
        """
        for tests in self._suite.selections(plan, point, self._guesses(plan)):
            if tests is None:
                break
            if (result := walk.trial(point, [plan], tests, has_low_limits=True)) is None:
                return None, False
            if result.verdict is Verdict.SURVIVED:
                continue
            ran = [index for index in tests if index <= result.index]
            # What is torn down after a test depends on which test comes next.
            up_to = result.index + (1 if result.before_teardown else 2)
            skipped_none = tests[: up_to - point] == list(range(point, up_to))
            # A deadlock (a time-out with a reason) is final. Retry others with the full limits.
            hit_low_limit = result.verdict is Verdict.TIMED_OUT and not result.reason
            if skipped_none and ran and not hit_low_limit:
                return self._record(plan, point, result), True
            if (
                ran
                and self._can_repeat(result.index)
                and self._pass_unmutated(walk, point, tests, len(ran))
            ):
                return self._record(plan, None, result), False
            break
        else:
            if self._suite.seconds_from(point) > self._shared_run_seconds:
                return result, False
        result = walk.trial(point, [plan])
        return result and self._record(plan, point, result), True

    def _guesses(self, plan: MutantPlan) -> list[int]:
        """Guess killers: the mutant's killer last time, or else recent killers in its function."""
        if (last := self._last_killers.get(plan.key)) is not None:
            return [last]
        recent = self._killers.get(plan.function, [])
        return [*plan.reached.tests[:1], *recent] if recent else []

    def _record(self, plan: MutantPlan, point: int | None, result: Result) -> Result:
        """Record a trial's killer and how far it got. `point` is None if it skipped tests."""
        survived = result.verdict is Verdict.SURVIVED
        if point is not None:
            passed = math.inf if survived else result.index
            self._passed_before[point] = max(self._passed_before.get(point, -1), passed)
        if not survived:
            others = [i for i in self._killers.get(plan.function, []) if i != result.index]
            self._killers[plan.function] = [result.index, *others][:_RECENT_KILLERS]
        return result

    def _can_repeat(self, test: int) -> bool:
        return self._suite.fork_point(test) == test

    def _pass_unmutated(self, walk: Walk, point: int, tests: list[int], count: int) -> bool:
        """Whether the first `count` of `tests` pass from `point` with no mutant."""
        if (key := (point, *tests[:count])) not in self._controls:
            control = walk.trial(point, [], tests, last=tests[count - 1])
            self._controls[key] = control is not None and control.verdict is Verdict.SURVIVED
        return self._controls[key]

    def _repeat_kill(self, walk: Walk, plan: MutantPlan, result: Result) -> Iterator[Judged]:
        """Confirm a kill that skipped tests: rerun the killer after the walker has run them."""
        again = walk.trial(result.index, [plan], last=result.index)
        if again and again.verdict is result.verdict:
            yield plan, result
        else:
            self.undecided.append(plan)

    def _confirmed_kills(self, walk: Walk, point: int, kills: list[Judged]) -> Iterator[Judged]:
        """Yield the kills whose test is known to pass in a fork; leave the rest undecided."""
        last = max((result.index for _, result in kills), default=-1)
        passed = self._passed_before.get(point, -1)
        if kills and passed <= last and (control := walk.trial(point, [], last=last)):
            passed = last + 1 if control.verdict is Verdict.SURVIVED else control.index
            self._passed_before[point] = max(self._passed_before[point], passed)
        for plan, result in kills:
            if 0 <= result.index < passed:
                yield plan, result
            else:
                self.undecided.append(plan)

"""Rechecking kills that the mutant may not have caused, as when a flaky test happens to fail."""

from suitesmith.guest.case_names import function_of
from suitesmith.records.mutant import Verdict
from suitesmith.runner.controls import Controls, FlakyError, full_disk_error, met_full_disk
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.walking import Point, Result, Walk

_REPEATS, _REPEATS_IF_FLAKY = 3, 10
"""A test that fails half the time fails all 10 repeats by chance about once in a thousand."""
_MOST_DOUBTS = 20
"""Give up on a mutant whose result has changed this often."""


class Doubts:
    """Decides which kills are doubtful, and reruns them. Shared by all workers."""

    def __init__(self, suite: Suite, controls: Controls) -> None:
        self._suite, self._controls = suite, controls
        self._proven: set[object] = set()
        """The `_link` pairs for which mutating the code has been shown to fail the test."""

    def repeats_needed(self, plan: MutantPlan, result: Result) -> int:
        """How many reruns a kill needs: 0 unless its test is flaky or wasn't seen to reach it."""
        test = result.test
        if met_full_disk(result):
            return 1
        if not result.verdict.caught or (test is None and result.verdict is not Verdict.KILLED):
            return 0
        if test in self._controls.flaky:
            return 1 if result.verdict is Verdict.TIMED_OUT else _REPEATS_IF_FLAKY
        if result.index in plan.reached.tests or result.through_target:
            return 0
        if self._link(plan, result) in self._proven:
            return 0
        if result.verdict is Verdict.TIMED_OUT:  # Each repeat takes seconds.
            return 0 if plan.reached.at_import else 1
        return _REPEATS

    def settled(self, walk: Walk, point: Point, plan: MutantPlan, result: Result) -> Result:
        """Return `result` if it repeats and the unmutated code passes, or else the new result."""
        for _ in range(_MOST_DOUBTS):
            if not (repeats := self.repeats_needed(plan, result)):
                return result
            if not self._repeats_with_few_tests(walk, point, plan, result, repeats):
                if other := _first_other(walk, point, plan, result, repeats):
                    if met_full_disk(result):
                        raise full_disk_error()
                    if result.test and (not other.verdict.caught or other.index > result.index):
                        self._controls.flaky.add(result.test)
                    result = other
                    continue
                self._controls.require_passing(walk, point)
            if self.repeats_needed(plan, result) <= repeats:  # Unless it has just proved flaky.
                self._proven.add(self._link(plan, result))
                return result
        raise FlakyError(result.test, result.reason)

    def _repeats_with_few_tests(
        self, walk: Walk, point: Point, plan: MutantPlan, result: Result, repeats: int
    ) -> bool:
        """Whether the kill repeats with only two tests, which is often enough to show it.

        They are the first test that runs the mutant, and the test that failed.
        """
        if point == "process" or not 0 <= result.index < len(self._suite.names):
            return False
        tests = sorted({*plan.reached.tests[:1], result.index})
        if _first_other(walk, point, plan, result, repeats, tests):
            return False
        control = walk.trial(point, [], tests)
        return control is not None and not control.verdict.caught

    def _link(self, plan: MutantPlan, result: Result) -> object:
        """Pair the failed test function with the mutated function, or else with its whole file."""
        whole_file = plan.reached.at_import or result.index in plan.reach.unknown
        test = function_of(result.test or "")
        return test, plan.path if whole_file else plan.function


def _first_other(
    walk: Walk,
    point: Point,
    plan: MutantPlan,
    result: Result,
    repeats: int,
    tests: list[int] | None = None,
) -> Result | None:
    """Run the mutant `repeats` more times. Returns the first result that differs from `result`."""
    for _ in range(repeats):
        again = walk.trial(point, [plan], tests)
        if again and (again.verdict, again.index) != (result.verdict, result.index):
            return again
    return None

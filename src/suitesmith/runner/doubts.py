"""Rechecking kills that the mutant may not have caused, as when a flaky test happens to fail."""

from suitesmith.guest.case_names import function_of
from suitesmith.records.mutant import Verdict
from suitesmith.runner.controls import Controls, FlakyError, failed_on_full_disk, full_disk_error
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.walking import Point, Result, Walk, passed

_REPEATS, _REPEATS_IF_FLAKY = 3, 10
"""A test that fails half the time fails all 10 repeats by chance about once in a thousand."""
_MAX_RESULT_CHANGES = 20
"""Give up on a mutant whose result has changed this often."""


class Doubts:
    """Decides which kills are doubtful, and reruns them. Shared by all workers."""

    def __init__(self, suite: Suite, controls: Controls) -> None:
        self._suite, self._controls = suite, controls
        self._proven: set[object] = set()
        """The `_test_and_code` pairs with a confirmed kill. Their later kills need no rerun."""

    def repeats_needed(self, plan: MutantPlan, result: Result) -> int:
        """Count the reruns that a kill needs: 0 if its test ran the mutant and is not flaky."""
        test = result.test
        if failed_on_full_disk(result):
            return 1
        if not result.verdict.caught or (test is None and result.verdict is not Verdict.KILLED):
            return 0
        if test in self._controls.flaky:
            return 1 if result.verdict is Verdict.TIMED_OUT else _REPEATS_IF_FLAKY
        if result.index in plan.reached.tests or result.through_target:
            return 0
        if self._test_and_code(plan, result) in self._proven:
            return 0
        if result.verdict is Verdict.TIMED_OUT:  # Each repeat takes seconds.
            return 0 if plan.reached.at_import else 1
        return _REPEATS

    def recheck(self, walk: Walk, point: Point, plan: MutantPlan, result: Result) -> Result:
        """Rerun a doubtful kill, and return the first result that is no longer in doubt.

        A kill is confirmed if it repeats and the unmutated code passes.
        """
        for _ in range(_MAX_RESULT_CHANGES):
            if not (repeats := self.repeats_needed(plan, result)):
                return result
            if not self._repeats_with_few_tests(walk, point, plan, result, repeats):
                if other := _first_different_result(walk, point, plan, result, repeats):
                    if failed_on_full_disk(result):
                        raise full_disk_error()
                    if result.test and (not other.verdict.caught or other.index > result.index):
                        self._controls.flaky.add(result.test)
                    result = other
                    continue
                self._controls.require_passing(walk, point)
            if self.repeats_needed(plan, result) <= repeats:  # A newly flaky test needs more.
                self._proven.add(self._test_and_code(plan, result))
                return result
        raise FlakyError(result.test, result.reason)

    def _repeats_with_few_tests(
        self, walk: Walk, point: Point, plan: MutantPlan, result: Result, repeats: int
    ) -> bool:
        """Try to confirm a kill by running just its killer and the first test that reaches it."""
        if point == "process" or not 0 <= result.index < len(self._suite.names):
            return False
        tests = sorted({*plan.reached.tests[:1], result.index})
        if _first_different_result(walk, point, plan, result, repeats, tests):
            return False
        return passed(walk.trial(point, [], tests))

    def _test_and_code(self, plan: MutantPlan, result: Result) -> object:
        """Pair the failed test function with the mutated function, or else with its whole file."""
        whole_file = plan.reached.at_import or result.index in plan.reach.unknown
        test = function_of(result.test or "")
        return test, plan.path if whole_file else plan.function


def _first_different_result(
    walk: Walk,
    point: Point,
    plan: MutantPlan,
    result: Result,
    repeats: int,
    tests: list[int] | None = None,
) -> Result | None:
    """Run the mutant `repeats` more times, and return the first result unlike `result`."""
    for _ in range(repeats):
        again = walk.trial(point, [plan], tests)
        if again and (again.verdict, again.index) != (result.verdict, result.index):
            return again
    return None

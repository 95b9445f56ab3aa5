"""Trials when the tests can reach a service, such as a database, whose state we can't restore.

A mutant that drops a `DELETE` leaves a row there, and later runs then fail through no fault of
their own mutants. So a control follows every trial, with the same tests.
"""

from collections.abc import Container, Sequence

from suitesmith.errors import SetupError
from suitesmith.guest.case_names import function_of
from suitesmith.progress import first_few
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.walking import Point, Result, Walk, passed

_MAX_NAMED_MUTANTS = 5


class ServiceWalk(Walk):
    def __init__(self, ask: Ask, job: Job, suite: Suite) -> None:
        super().__init__(ask, job, suite)
        self._history: list[tuple[Sequence[MutantPlan], Container[int]]] = []
        """For each trial, its mutants and the tests that passed in the control after it."""

    def trial(
        self,
        point: Point,
        plans: Sequence[MutantPlan],
        tests: list[int] | None = None,
        *,
        last: int | None = None,
        keep_going: bool = False,
        has_low_limits: bool = False,
    ) -> Result | None:
        run = super().trial
        result = run(
            point, plans, tests, last=last, keep_going=keep_going, has_low_limits=has_low_limits
        )
        if result is None or not plans:
            return result
        stopped_at = result.index if result.verdict.caught and not keep_going else last
        if passed(control := run(point, [], tests, last=stopped_at)):
            assert control is not None
            ran = [i for i in tests or range(len(self._suite.names)) if i <= control.index]
            self._history.append((plans, set(ran)))
            return result
        # The control failed, but the service may still be usable: a whole run may clean it up, or
        # the fault may lie with this start point.
        self.require_clean(plans)
        if not passed(run(point, [], tests, last=stopped_at)):
            return None
        self.stop()  # That control may have torn down what the walker had set up.
        result = run(point, plans, tests, last=last, keep_going=keep_going)
        self.require_clean(plans)
        return result

    @property
    def has_run_mutants(self) -> bool:
        """Whether any mutant has run since the whole suite last passed."""
        return bool(self._history)

    def require_clean(self, last_run: Sequence[MutantPlan] = ()) -> None:
        """Run plain pytest unmutated. If it now fails, raise an error that names likely mutants."""
        self._history.append((last_run, ()))
        for _ in range(2):  # A failing run's own teardown may clean up.
            control = super().trial("process", [])
            if control is None or passed(control):
                self._history.clear()
                return
        assert control is not None
        if suspects := self._suspects(control.index):
            raise SetupError(
                _dirty_service_message(function_of(control.test or "the test run"), suspects)
            )

    def _suspects(self, test: int) -> list[str]:
        """The mutants that have run since `test` last passed unmutated, the latest first."""
        found: list[str] = []
        for plans, passed_after in reversed(self._history):
            if test in passed_after:
                break
            found += (f"{p.path}:{p.mutant.id}" for p in plans if p.mutant.category != "canary")
        return list(dict.fromkeys(found))


def _dirty_service_message(test: str, suspects: Sequence[str]) -> str:
    if len(suspects) == 1:
        who = f"the mutant {suspects[0]}"
    else:
        who = f"one of the mutants {first_few(suspects, _MAX_NAMED_MUTANTS)}"
    return (
        f"{who} left changes in the service that you granted. {test} now fails on the unmutated "
        "code, and will in your own runs too until you reset that data.\n"
        "A fixture that rolls back or recreates the data around each test cures this."
    )

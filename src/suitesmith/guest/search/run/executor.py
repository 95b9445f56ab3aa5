"""Running cases: on the traced module, on mutants, and on the real one to detect flakiness."""

import random
from dataclasses import dataclass

from ... import budget
from ...values.comparing import same
from ..model.cases import OPENER, SURROUNDINGS, Call, Case, walk
from ..model.problems import UnusableCase, cannot_build
from .givens import Surroundings
from .givens.clock import CLOCK
from .givens.randomness import SEED
from .givens.zone import ZONE
from .state import RAISES, RESULT, RUN, ExecutionState, Key, Outcome, SettingRequest
from .steps import StepRunner
from .supervising import Supervision
from .tracing import MAX_STEPS, Tracer, is_branch
from .triggers import Triggers
from .variants import SourceEdit, Variant, Variants

FLAKY = "not deterministic"
TYPICAL_CASE, OPTION = "ordinary", "option"
"""Values of `Execution.origin`: the typical case, and a case that shows what an option does."""
_LONG_RUN = 50 * MAX_STEPS
_HIT_LIMIT_COST = 3000
"""The cost added to `Executor.work` when an execution hits the time or memory limit."""


@dataclass(eq=False)
class Execution:
    """One traced run of a case on the unmutated code. The case is cut after a step that raised."""

    case: Case
    outcome: Outcome
    features: frozenset[int]
    direct: frozenset[int]
    """The features that the opener or the method under test covered, ignoring other steps."""
    operands: dict[int, tuple[object, object]]
    steps: int
    """How many conditions, loop iterations and function calls ran."""
    cost: float
    """The cost of one run, in the units of `Executor.work`."""
    problem: str | None
    """Why the case can't become a test; None if it can."""
    requests: list[SettingRequest]
    optional: set[Key]
    """The checks to assert only if they are needed to kill a mutant."""
    is_pure: bool
    """Whether the run used no files, environment variables, clock, mocks or global state."""
    reads_clock: bool
    origin: str = ""
    """The case's source: a test's name, `DOCSTRING`, `TYPICAL_CASE`, `OPTION`, or else ""."""

    @property
    def checks(self) -> list[Key]:
        """The keys of the outcome that are not optional checks."""
        return [key for key in self.outcome if key[1] != RUN and key not in self.optional]

    @property
    def branches(self) -> frozenset[int]:
        """The features in `direct` that are statement or branch coverage."""
        return frozenset(filter(is_branch, self.direct))

    @property
    def is_from_example(self) -> bool:
        """Whether the case comes from a docstring or an existing test, and not from the search."""
        return self.origin not in ("", TYPICAL_CASE, OPTION)

    @property
    def result(self) -> object:
        """The snapshot of what the last call returned, if that is checked as a whole."""
        return self.outcome.get((len(self.case) - 1, RESULT, "{}"))

    @property
    def raises(self) -> bool:
        return (len(self.case) - 1, RAISES, "") in self.outcome


class Executor:
    """Runs cases. A process can have only one, since its patches are never undone."""

    def __init__(
        self,
        surroundings: Surroundings,
        tracer: Tracer,
        variants: Variants,
        triggers: Triggers,
        mutants: list[SourceEdit],
        supervision: Supervision,
    ) -> None:
        self.surroundings, self.tracer, self.mutants = surroundings, tracer, mutants
        self.triggers = triggers
        self.work = 0.0
        """A deterministic substitute for elapsed time, in executions of a small function."""
        self.last: ExecutionState
        """The state of the latest traced execution."""
        self._variants, self._supervision = variants, supervision
        self._guard = surroundings.context.guard
        self.step_runner = StepRunner(surroundings.context.project, self._guard, tracer)
        self._loaded: dict[int, Variant | None] = {}
        self._hangs: dict[int, Case] = {}
        self._max_steps = MAX_STEPS

    def allow_long_runs(self) -> bool:
        """Raise the step limit, for code that is always slow. False if it was already raised."""
        was_allowed, self._max_steps = self._max_steps > MAX_STEPS, _LONG_RUN
        return not was_allowed

    def trace(self, case: Case) -> Execution:
        tracer = self.tracer
        state, problem = self._run(case, self._variants.traced)
        self.last, outcome = state, state.outcome
        cost = 0.3 + (len(outcome) + len(repr(case)) / 40) / 4 + tracer.steps / 100 + state.cost
        penalty = _HIT_LIMIT_COST if self._guard.hit_limit else 0
        self.work += 2 * cost + tracer.steps / 15 + penalty
        given = (v.operation.name for _, v in walk(case) if type(v) is Call and not v.arguments)
        if not problem and state.changed_globals and not state.changed_globals.isdisjoint(given):
            problem = cannot_build("arguments: the object that it changes is a global")
        last = max((at for at, target, _ in outcome if target == RAISES), default=len(case))
        settings = case[SURROUNDINGS]
        if not problem and (unused := settings.arguments.keys() - state.used):
            settings = settings.without(*unused)
        case = (settings, *case[OPENER : last + 1])
        direct, requests = frozenset(tracer.features), list(dict.fromkeys(state.requests))
        return Execution(
            case,
            outcome,
            direct | tracer.indirect,
            direct,
            tracer.operands,
            tracer.steps,
            cost,
            problem,
            requests,
            state.optional,
            state.is_pure,
            state.reads_clock,
        )

    def reaches(self, execution: Execution, mutant: int) -> bool:
        """Whether `execution` ran any code that the mutant can affect."""
        triggers = self.triggers.of(self.mutants[mutant])
        return triggers is None or not triggers.isdisjoint(execution.direct)

    def needs_import(self, mutant: int) -> bool:
        return not self._variants.is_in_function(self.mutants[mutant])

    def kills(self, execution: Execution, mutant: int) -> bool:
        return self.differences(execution, mutant) != []

    def reaches_and_kills(self, execution: Execution, mutant: int) -> bool:
        """Like `kills`, but skip the run if the execution does not reach the mutant."""
        return self.reaches(execution, mutant) and self.kills(execution, mutant)

    def differences(self, execution: Execution, mutant: int) -> list[Key] | None:
        """List the checks that fail on a mutant. None if it won't load, hangs or is stopped."""
        if (variant := self._load(mutant)) is None:
            return None
        if mutant in self._hangs:
            return None if execution.case is self._hangs[mutant] else []
        budget.start(500 + 10 * execution.steps)
        state, problem = self._run(execution.case, variant, mutant, 500 + 10 * execution.steps)
        self.work += execution.cost + budget.spent() / 100 + self.tracer.steps / 30
        if self._guard.hit_limit:  # Remember the hang, since each rerun would be slow.
            self._hangs[mutant] = execution.case
        return None if problem else differing(execution.outcome, state.outcome)

    def _load(self, mutant: int) -> Variant | None:
        if mutant not in self._loaded:
            self._loaded[mutant] = None
            budget.start(10**6)
            self.tracer.reset(10**6)
            if self._supervision.begin(mutant):
                with self.surroundings.as_at_import():
                    self._loaded[mutant] = self._variants.load(self.mutants[mutant])
        return self._loaded[mutant]

    def why_flaky(self, execution: Execution) -> str | None:
        """Say why the case may fail on another day or machine; None if it is stable.

        If a setting such as a seed would make it stable, add that to `execution.requests`.
        """
        given = execution.case[SURROUNDINGS].arguments
        if execution.reads_clock and CLOCK not in given:
            return FLAKY  # Rerunning on two dates could give the same result by chance.
        endings = []
        self.work += 6 + 2 * execution.cost
        for perturbed in (True, False):
            with self.surroundings.perturbed(clock=perturbed, zone=perturbed):
                random.seed(perturbed)
                before = random.getstate()
                problem = self._why_different(execution)
            endings.append(None if random.getstate() == before else random.getstate())
            if problem or endings[0] != endings[-1]:
                if any(endings):
                    execution.requests.append(SettingRequest(SEED, "stabilising"))
                elif perturbed and self._depends_on_zone(execution):
                    execution.requests.append(SettingRequest(ZONE, "stabilising"))
                return problem or FLAKY
        return None

    def varying_views(self, execution: Execution) -> frozenset[str]:
        """Find the checked views, such as `{}.created`, that vary with the clock or time zone."""
        with self.surroundings.perturbed(clock=True, zone=True):
            state, _ = self._run(execution.case, self._variants.real)
        return frozenset(view for *_, view in differing(execution.outcome, state.outcome))

    def _depends_on_zone(self, execution: Execution) -> bool:
        with self.surroundings.perturbed(clock=True, zone=False):
            return not self._why_different(execution)

    def _why_different(self, execution: Execution) -> str | None:
        state, problem = self._run(execution.case, self._variants.real)
        if problem and not state.accidental_error:
            return problem
        return FLAKY if differing(execution.outcome, state.outcome) else None

    def write(self, case: Case) -> ExecutionState:
        """Run `case` on the real module, recording its arguments and results as source code."""
        state, problem = self._run(case, self._variants.real, writing=True)
        if problem and not state.accidental_error:
            raise UnusableCase(problem)
        return state

    def _run(
        self,
        case: Case,
        variant: Variant,
        mutant: int | None = None,
        steps: int | None = None,
        *,
        writing: bool = False,
    ) -> tuple[ExecutionState, str | None]:
        guard, surroundings = self._guard, self.surroundings
        self.tracer.reset(steps or self._max_steps)
        state = surroundings.begin(variant.namespace, writing=writing)
        if not self._supervision.begin(mutant):
            return state, "ends the process"
        if state.script:  # Write arguments first: expected values reuse their imports.
            state.script.arguments = [_written(call, state) for call in case[OPENER:]]
        with variant, guard:
            try:
                surroundings.set_up(case[SURROUNDINGS].arguments)
                self.step_runner.perform(case, state)
            finally:
                surroundings.tear_down()
        return state, guard.problem


def _written(call: Call, state: ExecutionState) -> list[tuple[str, bool, str]]:
    script = state.script
    assert script is not None
    script.imports.update(call.operation.imports)
    script.helpers.update(call.operation.helpers)
    return [(name, bool(key), script.source(value)) for name, key, value in call.passed]


def differing(expected: Outcome, actual: Outcome) -> list[Key]:
    """List the checks that fail when a test that asserts `expected` gets `actual`."""
    if same(expected, actual):
        return []
    return [
        key for key, value in expected.items() if key not in actual or not same(value, actual[key])
    ]

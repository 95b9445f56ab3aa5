"""The search of one function, constructor or method, from its plan to its report."""

import ast
import random
from typing import Any

from .analysis import Analysis
from .choose.choice import Choice
from .choose.chooser import Chooser
from .choose.exercising import find_larger_cases
from .choose.labels import LARGER, labels
from .choose.simplifying import needless_checks
from .choose.slips import is_algorithm, slips_in
from .choose.vetting import NOT_WORTH_READING, is_shallow
from .contradictions import FailedExample, find_contradictions
from .explore.breeding import Breeder
from .explore.explorer import Explorer
from .explore.inputs import Inputs
from .explore.plainness import TIERS
from .explore.starting import borrow_values, start_from, try_everyday_cases
from .goals import Goals
from .infer.examples import DOCSTRING, Calls, cases_in
from .infer.reading.facts import Function
from .infer.testables import Plan, Testable, reached_code
from .infer.vocabulary import constants_in
from .model.cases import OPENER, walk
from .model.problems import Fault, UnusableCase
from .needs import explained, needed_example
from .report import describe
from .run.executor import Execution
from .run.guard import wall_clock
from .run.state import RUN
from .run.supervising import Supervision
from .run.tracing import EVENTS, is_branch

Example = tuple[Testable, Calls, str]

_SLOW_SECONDS = 10.0
"""Time limit (CPU plus waits) for slow functions. Unlike the work limit, it is not reproducible."""
_WORK_PER_SECOND = 25_000
_MAX_EXAMPLES = 60
_MAX_EXTRA_CASES = 4
"""The most cases to add for a function after its mutants are killed and its branches covered."""
_METHOD_SHARE = 0.3
"""The minimum share of `Options.effort` for a method. More mutants raise the share."""


class TestableSearch:
    def __init__(self, analysis: Analysis, goals: Goals) -> None:
        self.analysis, self.goals, self.options = analysis, goals, analysis.options
        self.testable = goals.testable
        self.code = reached_code(self.testable, analysis.tree)
        self.constants = constants_in(self.code)

    def run(self, examples: list[Example], supervision: Supervision, folder: str) -> dict[str, Any]:
        """Search, and return the fields of a `search.reports.Report`.

        This patches the process permanently, so call it in a child process.
        """
        options, testable, goals, plan = self.options, self.testable, self.goals, self._plan()
        if not plan.openers or not (testable.is_called_by_name or plan.focus):
            return {"skipped": "no way to make an instance of its class"}
        rng = random.Random(f"{options.seed} {testable.name}")
        inputs = Inputs(rng, self.constants, for_people=options.for_people)
        executor = self.analysis.make_executor(supervision, folder)
        failed_examples = []
        if options.check_docstrings:
            failed_examples = find_contradictions(testable, executor.surroundings)
        report = {"contradictions": [found._asdict() for found in failed_examples]}
        is_empty = testable.is_class and not goals.own_mutants and not goals.own_features
        if is_empty or self._needs_no_test or (options.kills_only and not goals.mutants):
            return report
        breeder = Breeder(plan, inputs, executor.surroundings)
        contradicted = self._contradicted_calls(failed_examples)
        explorer = Explorer(executor, breeder, goals.mutants, contradicted)
        if options.budget:
            explorer.clock = wall_clock
        borrow_values(explorer, (calls for _, calls, _ in examples))
        effort = self._explore(explorer, _examples_for(testable, plan, examples))
        return report | self._choose_and_report(explorer, effort)

    @property
    def _needs_no_test(self) -> bool:
        """Whether readers expect no test: for a private method, or one that returns a constant."""
        owner, options = self.testable.name.rpartition(".")[0], self.options
        if options.kills_only or not options.for_people:
            return False
        if self.testable.name in ("__dir__", "__getattr__"):  # Module-level hooks (PEP 562).
            return True
        if self.testable.is_public:
            return self.testable.is_constant_method
        return any(each.is_public and each.name == owner for each in self.analysis.everything)

    def _plan(self) -> Plan:
        plan = self.testable.plan
        if not self.options.max_cases:
            return plan
        focus = [] if self.testable.is_called_by_name else plan.focus  # Allow no set-up calls.
        return Plan(plan.openers[:1], focus, focus, single=True)

    def _contradicted_calls(self, failed_examples: list[FailedExample]) -> set[str]:
        """Give the `repr` of each failed docstring example's calls. No test may repeat those."""
        testables, module = self.analysis.everything, self.analysis.classes.project.module
        found = (cases_in([*each.setup, each.call], testables, module) for each in failed_examples)
        return {repr(calls) for cases in found for _, calls in cases[-1:]}

    def _work_and_seconds(self, plan: Plan) -> tuple[float, float]:
        """Return the search's work limit (see `Executor.work`) and its time limit."""
        options, analysis, size = self.options, self.analysis, len(self.goals.own_mutants)
        if options.budget:
            share = (size + 3) / (len(analysis.mutants) + 3 * len(analysis.testables))
            # The last third is for shrinking the cases.
            seconds = options.budget * min(options.workers * share, 1) * 2 / 3
            return 2 * seconds * _WORK_PER_SECOND, seconds
        scale = min(_METHOD_SHARE + size / 40, 1.5) if plan.steps and not plan.single else 1
        return options.effort * scale, _SLOW_SECONDS * scale

    def _explore(self, explorer: Explorer, examples: list[tuple[Calls, str]]) -> float:
        """Fill the explorer's archive with cases, and return the work limit that applied."""
        goals, breeder, surroundings = self.goals, explorer.breeder, explorer.executor.surroundings
        effort, seconds = self._work_and_seconds(breeder.plan)
        start = explorer.clock()
        explorer.deadline = start + seconds * 2 / 3
        breeder.suggested_settings = surroundings.suggested_settings(self.code)
        start_from(explorer, examples)
        if effort:
            try_everyday_cases(explorer, goals.own_features)
        if not self.options.max_cases:
            plainest = min(
                (explorer.plainness.oddness(e.case) for e in explorer.archive.kept), default=0
            )
            for allowed in TIERS[:2]:
                explorer.run(effort / 8, goals.statements, goals.own_mutants, plainest + allowed)
        explorer.run(effort, goals.statements, goals.own_mutants)
        is_done = goals.statements <= explorer.archive.features or breeder.plan.single
        if not is_done and (settings := surroundings.last_resort_settings(self.code)):
            explorer.deadline = start + seconds
            _try_last_resorts(explorer, goals, settings, effort / 2)
        shrink_seconds = seconds / 2 if self.options.budget else _SLOW_SECONDS
        explorer.deadline = explorer.clock() + shrink_seconds
        return effort

    def _choose_and_report(self, explorer: Explorer, effort: float) -> dict[str, Any]:
        options, testable, goals = self.options, self.testable, self.goals
        sites = self.analysis.tracer.sites
        is_simple = all(each.is_pure for each in explorer.archive.kept) and (
            explorer.breeder.plan.single or not explorer.breeder.plan.steps
        )
        features = {each for each in goals.features if is_simple or is_branch(each)}
        shows_usage = (testable.is_public or options.for_people) and not options.kills_only
        shows_usage &= bool(goals.own_features) or not testable.is_class
        # With `for_people`, allow one extra case per condition or loop, and two for a list input.
        decisions = sum(
            isinstance(sites[each // EVENTS].node, ast.expr) for each in goals.own_features
        )
        takes_list = any(type(v) is list for e in explorer.archive.kept for _, v in walk(e.case))
        extra = _MAX_EXTRA_CASES
        if options.for_people:
            extra = min(decisions // EVENTS + (2 if takes_list else 0), _MAX_EXTRA_CASES)
        chooser = Chooser(explorer, features, goals.own_goals, self.constants)
        if not (is_simple and shows_usage):
            extra = 0
        if options.max_cases:
            choices = chooser.choose_at_most(options.max_cases, effort / 2, fill=extra > 0)
        else:
            choices = chooser.choose(
                shows_usage=shows_usage, extra=extra, for_people=options.for_people
            )
        if testable.is_class and explorer.breeder.plan.steps:  # Method tests cover construction.
            choices = [each for each in choices if not _only_constructs(each.execution)]
        if testable.is_class and options.for_people and not options.kills_only:
            choices = [each for each in choices if not _checks_constants(each.execution, goals)]
        if is_simple and shows_usage and not options.max_cases:
            choices += self._larger_cases(explorer, choices, effort / 3)
        cases, reason = [], explorer.skip_reason()
        all_declined = (
            shows_usage and not choices and not testable.is_class and explorer.archive.kept
        )
        if all_declined and options.for_people:
            return {"skipped": explained(NOT_WORTH_READING, explorer)}
        labelled = labels(choices, sites, goals.own_features, explorer.breeder.plan.templates)
        for choice, names in zip(choices, labelled, strict=True):
            try:
                case = self._describe(choice, chooser, shows_usage=shows_usage)
                cases.append(case | {"labels": names})
            except UnusableCase as unusable:
                reason = unusable.problem
        if (choices and not cases) or (explorer.problems and not explorer.archive.kept):
            if isinstance(reason, Fault):
                return {"fault": reason}
            return {"skipped": explained(reason, explorer)}
        is_complete = goals.statements <= explorer.archive.features
        gap = None if is_complete else explorer.side_effect_problem()
        if not is_complete and options.for_people and not testable.is_class:
            gap = gap or needed_example(explorer)
        return {"cases": cases, "skipped": gap and f"in part: {gap}"}

    def _larger_cases(
        self, explorer: Explorer, choices: list[Choice], effort: float
    ) -> list[Choice]:
        """Find a few cases with larger inputs, if the code is an algorithm."""
        functions = [node for node in self.code if isinstance(node, Function)]
        passing = [each.execution for each in choices if not each.execution.raises]
        if not (passing and effort and any(map(is_algorithm, functions))):
            return []
        slips = slips_in(self.code, self.analysis.spans, explorer.rng)
        found = find_larger_cases(explorer, passing, slips, effort)
        kept = (each for each in found if is_shallow(each) or not self.options.for_people)
        return [Choice(execution, set(), set(), LARGER) for execution in kept]

    def _describe(self, choice: Choice, chooser: Chooser, *, shows_usage: bool) -> dict[str, Any]:
        needless = needless_checks(choice, chooser.chosen[0], chooser.explorer)
        case = describe(choice.execution, needless, chooser.executor)
        is_shown = shows_usage and (choice is chooser.chosen[0] or bool(choice.execution.origin))
        required = choice.required_goals
        is_essential = is_shown or not required or not required.isdisjoint(chooser.own_goals)
        return case | {"goals": sorted(choice.goals), "essential": is_essential}


def _only_constructs(execution: Execution) -> bool:
    """Whether the case only constructs an object and checks its type, and perhaps its `repr`."""
    checks = {view for _, target, view in execution.outcome if target != RUN}
    is_one_call = len(execution.case) == OPENER + 1
    return is_one_call and checks - {"repr({})"} == {"type({})"} and execution.is_pure


def _checks_constants(execution: Execution, goals: Goals) -> bool:
    """Whether a constructor's case only checks class constants, as in `Box().limit == 8`."""
    last = execution.case[-1].operation
    if execution.raises or execution.is_from_example:
        return False
    runs_no_code = last.constructs and not execution.steps
    is_getter = len(execution.case) == OPENER + 2 and not last.parameters
    # If the class has no code of its own, keep calls of inherited methods: they use its constants.
    return runs_no_code or (is_getter and (last.is_plain_attribute or bool(goals.own_features)))


def _try_last_resorts(explorer: Explorer, goals: Goals, settings: list[str], effort: float) -> None:
    """Reach code that is still uncovered by making a call fail, or by changing a global flag."""
    for mutant in list(explorer.archive.alive):
        if any(explorer.executor.reaches(execution, mutant) for execution in explorer.archive.kept):
            del explorer.archive.alive[mutant]
    explorer.breeder.suggested_settings, explorer.last_resort = settings, True
    explorer.run(effort, goals.statements, goals.own_mutants)


def _examples_for(
    testable: Testable, plan: Plan, examples: list[Example]
) -> list[tuple[Calls, str]]:
    """Select the examples to start from, each with its origin.

    For a method, each example is cut after its call of that method. A few constructor calls from
    the class's other examples follow, to show how to make the object.
    """
    found: dict[str, tuple[Calls, str]] = {}
    others: dict[str, tuple[Calls, str]] = {}
    for owner, calls, origin in examples:
        if owner.name == testable.name:
            calls = calls[:1] if testable.is_class else calls
            found.setdefault(repr(calls), (calls, "" if testable.is_class and found else origin))
        elif plan.focus and calls[0].operation in plan.openers:
            others.setdefault(repr(calls[:1]), (calls[:1], origin))
            for at, call in enumerate(calls):
                if call.operation in plan.focus:
                    used = calls[: at + 1] if call.operation.returns else calls[: at + 2]
                    used = (calls[0], call) if plan.single else used
                    found.setdefault(repr(used), (used, origin))
    chosen = sorted(found.values(), key=lambda example: example[1] != DOCSTRING)
    return chosen[:_MAX_EXAMPLES] + list(others.values())[:8]

"""The search's entry point: a pytest plugin that takes the place of one test's body.

So the search runs as the file that it writes will: after each conftest.py, within the autouse
fixtures, and under the project's plugins. `search/finding.py` on the host describes the payload.
"""

import ast
import builtins
import functools
import importlib
import os
import random
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import pytest

from .. import budget
from .breeding import Breeder
from .choose import Chooser
from .classes import Classes
from .contradictions import find_contradictions
from .examples import DOCSTRING, Calls, cases_in, find_examples
from .executor import Executor, Supervision
from .explore import Explorer
from .givens import Surroundings
from .givens.base import Stage
from .givens.patches import watched_calls
from .goals import Goals, Ownership
from .guard import FAULT, Guard
from .inputs import Inputs
from .labels import labels
from .project import Project
from .reading import ProjectFacts
from .report import describe
from .spans import Spans
from .supervising import run_all
from .testables import Catalogue, Plan, Testable, reached_code
from .tracing import EVENTS, Tracer
from .triggers import Triggers
from .variants import Mutant, Variants
from .vocabulary import constants_in, failures_in

_MOST_EXAMPLES = 60
"""For one testable."""
_SPARE = 4
"""Cases that a function gets beyond those that it needs."""
_METHOD_SHARE = 0.4
"""Of a function's effort, a method gets at least this much: most are small."""


def plugin(payload: dict[str, Any], emit: Callable[[object], None]) -> object:
    machine, root = dict(os.environ), os.getcwd()

    class Search:
        @pytest.hookimpl(tryfirst=True)
        def pytest_pyfunc_call(self) -> bool:
            try:
                with warnings.catch_warnings(action="ignore"):
                    emit(ModuleSearch(payload, machine, root).next_batch())
            except Exception:
                emit(
                    {
                        "reports": [
                            {"name": payload["module"], "fault": traceback.format_exc(limit=-4)}
                        ]
                    }
                )
            return True

    return Search()


class ModuleSearch:
    def __init__(self, payload: dict[str, Any], machine: dict[str, str], root: str) -> None:
        self.payload, self.machine = payload, machine
        budget.install()
        module, source = importlib.import_module(payload["module"]), payload["source"]
        self.tree, spans = ast.parse(source), Spans(source)
        project = Project(module, root)
        self.classes = Classes(project, ProjectFacts(project, self.tree))
        catalogue = Catalogue(self.classes, self.tree)
        self.everything = catalogue.testables(None)
        self.testables = catalogue.testables(payload["function"])
        self.mutants = [Mutant(*mutant) for mutant in payload["mutants"]]
        self.tracer = Tracer(source, watched_calls(module))
        self.variants = Variants(module, source, self.tree, spans)
        self.triggers = Triggers(self.tree, self.tracer.sites, spans)
        self.ownership = Ownership(self.testables, self.mutants, self.tracer.sites, spans)

    def next_batch(self) -> dict[str, Any]:
        """Search some testables from number `start` on, side by side, and say where to go on."""
        payload = self.payload
        batch, following = self.ownership.batch(
            payload["start"], payload["batch"], set(payload["achieved"]), payload["kills_only"]
        )
        module = self.classes.project.module
        examples = (
            list(find_examples(self.tree, payload["suites"], self.everything, module))
            if batch
            else []
        )
        jobs = [functools.partial(self.search, goals, examples) for goals in batch]
        reports = run_all(jobs, os.path.realpath(tempfile.mkdtemp()), payload["workers"])
        named = [
            {"name": goals.testable.name} | each for goals, each in zip(batch, reports, strict=True)
        ]
        return {"reports": named, "following": following, "total": len(self.testables)}

    def search(
        self,
        goals: Goals,
        examples: list[tuple[Testable, Calls, str]],
        supervision: Supervision,
        folder: str,
    ) -> dict[str, Any]:
        """The report on one testable. This takes over the process."""
        payload, testable = self.payload, goals.testable
        plan, code = testable.plan, reached_code(testable, self.tree)
        if payload["max_cases"]:  # A case is then one call.
            focus = [] if testable.begins_cases else plan.focus
            plan = Plan(plan.openers[:1], focus, focus, single=True)
        if not plan.openers or not (testable.begins_cases or plan.focus):
            return {"skipped": "no way to make an instance of its class"}
        constants = constants_in(code)
        inputs = Inputs(
            random.Random(f"{payload['seed']} {testable.name}"),
            constants,
            failures_in(code, self.classes),
        )
        executor = self._executor(supervision, folder)
        around = executor.surroundings
        wrong = find_contradictions(testable, around) if payload["audit"] else []
        report: dict[str, Any] = {"contradictions": [found._asdict() for found in wrong]}
        if (
            not goals.mutants
            and not goals.features
            and (payload["kills_only"] or testable.is_class)
        ):
            return report
        module = self.classes.project.module
        banned = {
            repr(calls)
            for found in wrong
            for _, calls in cases_in([*found.setup, found.call], self.everything, module)[-1:]
        }
        breeder = Breeder(plan, inputs, around)
        breeder.offered = around.offers(code, last_resort=False)
        explorer = Explorer(executor, breeder, goals.mutants, banned)
        effort, seconds = self._allowance(goals, is_method=bool(plan.steps and not plan.single))
        explorer.deadline = time.process_time() + seconds
        explorer.start_from(_examples_for(testable, plan, examples))
        if effort:
            explorer.try_ordinary()
        explorer.run(effort, goals.statements, goals.own_mutants)
        if not goals.statements <= explorer.by_feature.keys() and not payload["max_cases"]:
            _try_last_resorts(explorer, goals, around.offers(code, last_resort=True), effort / 2)
        chooser = Chooser(explorer, goals.features, constants)
        showcase = testable.is_public and not payload["kills_only"]
        showcase &= bool(goals.own) or not testable.is_class
        # A file for people to read gets extra cases only where there is something to get wrong.
        decisions = (
            sum(isinstance(self.tracer.sites[f // EVENTS].node, ast.expr) for f in goals.own)
            // EVENTS
        )
        spare = min(decisions + 1, _SPARE) if payload["audit"] else _SPARE
        choices = chooser.choose(payload["max_cases"], effort / 2, showcase=showcase, spare=spare)
        cases = []
        for choice, names in zip(
            choices, labels(choices, self.tracer.sites, goals.own), strict=True
        ):
            if found := describe(choice.execution, chooser.needed_checks(choice), executor):
                is_own = not choice.duties.isdisjoint(goals.own | {~m for m in goals.own_mutants})
                is_extra = (
                    not choice.duties
                    or bool(choice.execution.origin)
                    or choice.duties == choice.goals
                )
                cases.append(
                    found
                    | {
                        "labels": names,
                        "goals": sorted(choice.goals),
                        "essential": is_own or (showcase and is_extra),
                    }
                )
        if not explorer.kept or (choices and not cases):
            reason = "its result can't be written" if choices else explorer.obstacle()
            report["fault" if reason.startswith(FAULT) else "skipped"] = reason
        elif not goals.statements <= explorer.by_feature.keys() and (
            hindrance := explorer.hindrance()
        ):
            report["skipped"] = f"in part: {hindrance}"
        return report | {
            "cases": cases,
            "summary": (ast.get_docstring(testable.nodes[0]) or "").partition("\n")[0],
        }

    def _allowance(self, goals: Goals, *, is_method: bool) -> tuple[float, float]:
        """The work, and the processor's seconds, that the search of one testable may take."""
        payload, size = self.payload, len(goals.own_mutants)
        if payload["budget"]:
            share = (size + 3) / (len(self.mutants) + 3 * len(self.testables))
            seconds = payload["budget"] * payload["workers"] * share
            return 2 * seconds * payload["work_a_second"], seconds
        scale = min(_METHOD_SHARE + size / 40, 1.5) if is_method else 1
        return payload["effort"] * scale, payload["seconds"] * scale

    def _executor(self, supervision: Supervision, folder: str) -> Executor:
        guard, payload = Guard(), self.payload
        stage = Stage(self.classes, guard, folder)
        around = Surroundings(stage, self.machine, payload["private"], payload["granted"])
        vars(builtins).update(self.tracer.hooks(around.patches.on_watched_call))
        self.variants.install(self.tracer.tree)
        random.seed(0)
        guard.install()
        return Executor(
            around, self.tracer, self.variants, self.triggers, self.mutants, supervision
        )


def _try_last_resorts(explorer: Explorer, goals: Goals, settings: list[str], effort: float) -> None:
    """Reach code that is still dead by setting attributes, and by patching what it calls."""
    breeder = explorer.breeder
    if not settings and len(breeder.steps) == len(breeder.plan.steps):
        return
    for mutant in list(explorer.alive):
        if any(explorer.executor.reaches(execution, mutant) for execution in explorer.kept):
            del explorer.alive[mutant]
    breeder.offered = settings
    breeder.allow(
        [
            step
            for step in breeder.plan.steps
            if step in breeder.steps or (step.last_resort and not step.returns)
        ]
    )
    explorer.last_resort = True
    explorer.run(effort, goals.statements, goals.own_mutants)


def _examples_for(
    testable: Testable, plan: Plan, examples: list[tuple[Testable, Calls, str]]
) -> list[tuple[Calls, str]]:
    """For a method, each example up to its use of the method; or else how it makes the object."""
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
                    used = calls[: at + 1 + (not call.operation.returns)]
                    used = (calls[0], call) if plan.single else used
                    found.setdefault(repr(used), (used, origin))
    chosen = sorted(found.values(), key=lambda example: example[1] != DOCSTRING)
    return chosen[:_MOST_EXAMPLES] + list(others.values())[:8]

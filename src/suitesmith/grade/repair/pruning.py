"""Dropping the smallest part that fails: a table's row, else a statement, else the whole test."""

import ast
import re
from collections.abc import Sequence

from suitesmith.grade.repair.observations import Observations
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.grade.repair.structure import run_in_event_loop
from suitesmith.grade.repair.tables import parametrized
from suitesmith.guest.case_names import function_of
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.suites.interface import Interface
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import Function


def drop_step(outline: Outline, step: OutlineStep, reason: str) -> None:
    script = outline.script
    script.remove(step.node)
    if isinstance(step.node, Function | ast.ClassDef):
        script.note("dropped", step.test or step.node.name, after=reason)
    else:
        script.note("dropped", step.test, script.source(step.node), reason)


def drop_test(script: Script, name: str, reason: str) -> None:
    """Drop a test. An inherited test has no text in its class, so the whole class is dropped."""
    owner = name.partition("::")[0]
    classes = (n for n in script.tree.body if isinstance(n, ast.ClassDef) and n.name == owner)
    if node := script.tests.get(name) or next(classes, None):
        script.remove(node)
        script.note("dropped", name, after=reason)


def drop_ragged_rows(script: Script, interface: Interface) -> None:
    """Drop `parametrize` rows of the wrong length: one stops pytest from collecting the file."""
    for name, test in script.tests.items():
        for table in parametrized(test, script):
            if ragged := list(filter(table.is_ragged, range(len(table.rows.elts)))):
                table.remove(script, ragged)
                for index in ragged:
                    row = script.source(table.rows.elts[index])
                    script.note("dropped", name, row, "has the wrong number of values")


def drop_broken_tests(outline: Outline, run: SuiteRun, observations: Observations) -> None:
    """Drop tests and steps that read the source, hang, exit, or fail in collection or set-up."""
    script = outline.script
    culprits = dict.fromkeys(observations.peeks, "reads the source or bytecode under test")
    if run.ending != "finished" and observations.last:
        culprits[observations.last] = "ends or hangs the process"
    for event, reason in culprits.items():
        if event.step is not None:
            drop_step(outline, outline.steps[event.step], reason)
        else:
            drop_test(script, function_of(event.case), reason)
    if run.ending == "finished" and run.error:
        for name, test in script.tests.items():
            if re.search(rf"\b{re.escape(test.name)}\b", run.error):
                drop_test(script, name, "cannot be collected")
    for name, (case, *_) in _failures_by_test(run).items():
        failed = script.tests.get(name)
        if isinstance(failed, ast.AsyncFunctionDef) and "natively supported" in case.message:
            run_in_event_loop(script, name, failed)
        else:
            drop_test(script, name, _summary(case))


def drop_failures(
    outline: Outline, run: SuiteRun, reason: str | None, *, whole_tests: bool = False
) -> None:
    """Drop the table rows, statements or tests that failed in `run`, an uninstrumented run."""
    for name, cases in _failures_by_test(run).items():
        why = reason or _summary(cases[0])
        steps = [_step_at(outline, name, case.line) for case in cases]
        if whole_tests or None in steps:
            drop_test(outline.script, name, why)
        elif not _drop_rows(outline.script, name, cases, run.cases, why):
            for step in dict.fromkeys(filter(None, steps)):
                drop_step(outline, step, why)


def without_failures(suite: str, run: SuiteRun) -> str:
    """`suite` without the tests that failed in `run`, or just their failing rows."""
    script = Script(suite)
    for name, cases in _failures_by_test(run).items():
        if name not in script.tests or not _drop_rows(script, name, cases, run.cases, ""):
            drop_test(script, name, "")
    return script.edited()


def _failures_by_test(run: SuiteRun) -> dict[str, list[CaseResult]]:
    failures: dict[str, list[CaseResult]] = {}
    for case in run.failed:
        failures.setdefault(function_of(case.name), []).append(case)
    return failures


def _drop_rows(
    script: Script, name: str, failed: list[CaseResult], cases: Sequence[CaseResult], reason: str
) -> bool:
    """Drop only the failing rows of a parametrized test, and return whether that was possible."""
    tables = parametrized(script.tests[name], script)
    own = [case for case in cases if function_of(case.name) == name]
    if len(tables) != 1 or not len(failed) < len(own) == len(tables[0].rows.elts):
        return False
    indexes = [own.index(case) for case in failed]
    tables[0].remove(script, indexes)
    for index in indexes:
        script.note("dropped", name, script.source(tables[0].rows.elts[index]), reason)
    return True


def _step_at(outline: Outline, test: str, line: int | None) -> OutlineStep | None:
    for step in reversed(outline.steps):
        if step.test == test and step.node.lineno <= (line or 0) <= (step.node.end_lineno or 0):
            return step
    return None


def _summary(case: CaseResult) -> str:
    return case.message.partition("\n")[0][:200]

"""A test file's pass rate, coverage and mutation score, as TestGenEval measures them."""

from collections.abc import Container, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from suitesmith.grade.pass_rate import pass_rate
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.grade.repair.pruning import without_failures
from suitesmith.mutants import parse
from suitesmith.records.measures import Measures
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.syntax import definitions, split_lines

Tests = str | Sequence[str]
"""A suite's text, or the pytest paths of a project's own tests."""

_TRACED_SECONDS = 60.0
"""A longer timeout for the coverage run, since tracing slows a suite that has already passed."""


class SuiteScores(Struct, frozen=True):
    """Fractions from 0 to 1. Coverage and the mutation score count only the tests that pass."""

    pass_rate: float = 0.0
    line_coverage: float = 0.0
    branch_coverage: float = 0.0
    mutation_score: float = 0.0


class Coverage(Struct, frozen=True):
    lines: float = 0.0
    branches: float = 0.0
    """The fraction of branches taken; equal to `lines` if there are no branches."""
    missed_lines: tuple[int, ...] = ()
    missed_branches: tuple[tuple[int, int], ...] = ()
    """Each as (from line, to line). A negative target means leaving the function."""


class Assessment(Struct, frozen=True, kw_only=True):
    scores: SuiteScores = SuiteScores()
    error: str | None = None
    """Why no test could run."""
    cases: int = 0
    failures: tuple[CaseResult, ...] = ()
    coverage: Coverage = Coverage()
    survivors: tuple[Mutant, ...] = ()


class _CoverageJson(Struct):
    """The part of coverage.py's JSON report that the plugin emits."""

    executed_lines: list[int]
    missing_lines: list[int]
    executed_branches: list[tuple[int, int]] = []
    missing_branches: list[tuple[int, int]] = []


def assess(runner: Runner, task: Task, tests: Tests, mutants: Sequence[Mutant]) -> Assessment:
    """Run each test alone, discard those that fail, and measure the rest."""
    run = _run(runner, task, tests, order="alone")
    if run.reason not in (None, "false_failure"):
        fallbacks = {
            "no_tests": "pytest found no tests",
            "reference_timeout": "the tests timed out",
        }
        return Assessment(error=run.error or fallbacks.get(run.reason or "", "the process ended"))
    if not pass_rate(run):
        error = None if run.failed else "every test was skipped"
        return Assessment(error=error, cases=len(run.cases), failures=tuple(run.failed))
    tests = _passing(task, tests, run)
    tests = _passing(task, tests, _run(runner, task, tests))  # Drop tests that pass only alone.
    if isinstance(tests, str):
        verdicts = runner.run_mutants(task, tests, mutants).verdicts
    else:
        verdicts = runner.run_project_mutants(task, tests, mutants).verdicts if tests else {}
    survivors = tuple(m for m in mutants if m.id not in verdicts or not verdicts[m.id].caught)
    coverage = measure_coverage(runner, task, tests) if tests else Coverage()
    return Assessment(
        scores=SuiteScores(
            pass_rate(run),
            coverage.lines,
            coverage.branches,
            1 - len(survivors) / len(mutants) if mutants else 0.0,
        ),
        cases=len(run.cases),
        failures=tuple(run.failed),
        coverage=coverage,
        survivors=survivors,
    )


def measure_coverage(
    runner: Runner,
    task: Task,
    tests: Tests,
    *,
    lines: Container[int] | None = None,
) -> Coverage:
    """Measure the coverage of `lines`; by default, of the task's function, or else its module."""
    options = {
        "plugin": "suitesmith.guest.plugins.coverage",
        "payload": task.path,
        "lend": ("coverage",),
    }
    run = _run(runner, task, tests, timeout=_TRACED_SECONDS, **options)
    try:
        report = msgspec.convert(run.events[-1] if run.events else None, _CoverageJson)
    except msgspec.ValidationError:
        return Coverage()
    focus = _lines_in_focus(task) if lines is None else lines
    reached = [line for line in report.executed_lines if line in focus]
    missed = tuple(line for line in report.missing_lines if line in focus)
    taken = [arc for arc in report.executed_branches if arc[0] in focus]
    untaken = tuple(arc for arc in report.missing_branches if arc[0] in focus)
    covered = len(reached) / (len(reached) + len(missed)) if missed else 1.0
    branches = len(taken) / (len(taken) + len(untaken)) if taken or untaken else covered
    return Coverage(covered, branches, missed, untaken)


def file_measures(runner: Runner, task: Task, reply: str, mutants: Sequence[Mutant]) -> Measures:
    """TestGenEval's figures for a reply as written. A file with no passing test scores zero."""
    scores = assess(runner, task, extract_code(reply).text, mutants).scores
    return Measures(
        task.id,
        {
            "pass_rate": scores.pass_rate,
            "any_pass": scores.pass_rate > 0,
            "all_pass": scores.pass_rate == 1,
            "line_coverage": scores.line_coverage,
            "branch_coverage": scores.branch_coverage,
            "file_mutation_score": scores.mutation_score if mutants else None,
        },
    )


def _run(runner: Runner, task: Task, tests: Tests, **options: Any) -> SuiteRun:
    if isinstance(tests, str):
        return runner.run_suite(task, tests, **options)
    return runner.run_project_tests(task, tests, **options)


def _passing(task: Task, tests: Tests, run: SuiteRun) -> Tests:
    if not run.failed:
        return tests
    if isinstance(tests, str):
        return without_failures(tests, run)
    return [case.name for case in run.cases if case.outcome == "passed"]


def _lines_in_focus(task: Task) -> range:
    """The lines of the task's function, class or method, or else of the whole module."""
    if task.function:
        found = dict(reversed([*definitions(parse(task.source))]))
        methods = (node for name, node in found.items() if name.endswith(f".{task.function}"))
        if node := found.get(task.function) or next(methods, None):
            return range(node.lineno, (node.end_lineno or 0) + 1)
    return range(1, len(split_lines(task.source)) + 1)

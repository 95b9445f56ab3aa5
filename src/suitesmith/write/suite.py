"""Search a module, prove and format what was found, and measure the file."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError, InputError
from suitesmith.grade.assessment import Coverage, measure_coverage
from suitesmith.mutants import ignored_lines, mutate
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.search.assembly import assemble, killers, proven, survivors
from suitesmith.search.probing import Contradiction, Report, probe
from suitesmith.suites.formatting import tidy
from suitesmith.suites.script import Script
from suitesmith.write.existing import missed_by, texts_of, together

_HEADER = '''"""Tests for {subject}.

Expected values come from running the code: they record what it does, which may not be right.
"""
'''


class Written(Struct, frozen=True, kw_only=True):
    """With existing tests, the figures are of those and `suite` together."""

    suite: str
    """The test file; empty when there was nothing to write."""
    cases: int
    coverage: Coverage
    mutants: int
    survivors: tuple[Mutant, ...]
    killed_before: int
    """By the existing tests."""
    skipped: dict[str, str]
    """By function or class, why some or all of it has no test."""
    suspected: tuple[Contradiction, ...]

    @property
    def score(self) -> float | None:
        return 1 - len(self.survivors) / self.mutants if self.mutants else None


def write_suite(
    runner: Runner,
    task: Task,
    *,
    tests: Sequence[str] = (),
    draft: str = "",
    seed: int = 0,
    destination: Path | None = None,
) -> Written:
    """Tests for the task's function or class, or else for all that is public in its module.

    Given `tests`, the pytest paths of existing tests, only cases that kill what those miss are
    written. `draft` is a passing suite to build on, such as a model's. The file follows the ruff
    settings that apply at `destination`. Nothing is saved.
    """
    _check_importable(runner, task)
    ignored = ignored_lines(task.source)
    mutants = mutate(task.source, "default", function=task.function)
    mutants = [mutant for mutant in mutants if mutant.line not in ignored]
    wanted = missed_by(runner, task, tests, mutants) if tests else mutants
    examples = texts_of(task, tests)
    found = probe(
        runner, task, wanted, seed=seed, suites=examples, kills_only=bool(tests), audit=True
    )
    reports = proven(runner, task, found)
    suite, cases = _finished(runner, task, assemble(reports)[0], destination)
    if draft:
        draft = killers(runner, task, draft, wanted) if tests else draft
        merged = _with_draft(runner, task, reports, draft, wanted, seed, kills_only=bool(tests))
        if merged and not runner.run_suite(task, merged).reason:
            suite, cases = _finished(runner, task, merged, destination)
    coverage = measure_coverage(runner, task, suite) if suite else Coverage()
    return Written(
        suite=suite,
        cases=cases,
        coverage=together(measure_coverage(runner, task, tests), coverage) if tests else coverage,
        mutants=len(mutants),
        survivors=tuple(_measured(runner, task, suite, wanted) if suite else wanted),
        killed_before=len(mutants) - len(wanted),
        skipped={report.name: report.skipped for report in reports if report.skipped},
        suspected=tuple(found for report in reports for found in report.contradictions),
    )


def _check_importable(runner: Runner, task: Task) -> None:
    if not all(part.isidentifier() for part in task.module.split(".")):
        raise InputError(f"no test can import `{task.module}`; rename the file")
    run = runner.run_suite(task, f"import {task.module}\n\n\ndef test_import():\n    pass\n")
    if run.reason:
        cause = run.error or next(
            (case.message for case in run.failed), run.ending.replace("_", " ")
        )
        advice = runner.sandbox.advice(cause)
        raise InputError(f"cannot import {task.module}: {cause}\n{advice}".rstrip())


def _finished(runner: Runner, task: Task, suite: str, destination: Path | None) -> tuple[str, int]:
    """The file as it is to be saved, and how many cases it has."""
    if not suite:
        return "", 0
    subject = ".".join(filter(None, (task.module, task.function)))
    header = "" if suite.startswith(('"""', "'''")) else _HEADER.format(subject=subject) + "\n"
    suite = tidy(header + suite, destination, Path(task.project.root if task.project else "/"))
    _require_passing(task, run := runner.run_suite(task, suite))
    return suite, len(run.cases)


def _measured(runner: Runner, task: Task, suite: str, mutants: Sequence[Mutant]) -> list[Mutant]:
    trial = runner.run_mutants(task, suite, mutants)
    _require_passing(task, trial.baseline)
    return [mutant for mutant in mutants if not trial.verdicts[mutant.id].caught]


def _require_passing(task: Task, run: SuiteRun) -> None:
    if run.reason:
        cause = run.error or ", ".join(case.name for case in run.failed) or run.ending
        raise HarnessError(f"the tests for {task.module} passed at first, then failed: {cause}")


def _with_draft(
    runner: Runner,
    task: Task,
    alone: Sequence[Report],
    draft: str,
    mutants: Sequence[Mutant],
    seed: int,
    *,
    kills_only: bool,
) -> str:
    """The draft, what search `alone` adds to it, and what a search from its inputs adds to both.

    So a draft can't lower a score, as it could if it only changed where one search starts.
    """
    missed = survivors(runner, task, draft, mutants)
    own, tests = assemble(alone)
    needed = Script(killers(runner, task, own, missed)).tests
    checks = {check for test in tests if test.name in needed for check in test.checks}
    reports = [replace(r, cases=tuple(case for case in r.cases if case in checks)) for r in alone]
    if own and not kills_only:
        lean = measure_coverage(runner, task, assemble(reports, draft)[0])
        full = measure_coverage(runner, task, own)
        if lean.lines < full.lines or lean.branches < full.branches:
            reports = list(alone)
    left = survivors(runner, task, assemble(reports, draft)[0], missed)
    more = probe(runner, task, left, seed=seed, suites=[draft], kills_only=True, audit=True)
    reports += proven(runner, task, [replace(report, contradictions=()) for report in more])
    return assemble(reports, draft)[0]

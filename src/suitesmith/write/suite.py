"""Search a module, prove and format what was found, and measure the file."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from suitesmith.errors import HarnessError, InputError
from suitesmith.grade.assessment import Coverage, measure_coverage
from suitesmith.mutants import ignored_lines, mutate
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.pool import cores
from suitesmith.runner.project import project_files
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.search.assembly import assemble, proven, without
from suitesmith.search.finding import Options, find_cases
from suitesmith.search.reports import Check, Contradiction, Report
from suitesmith.search.trying import SuiteRunner
from suitesmith.suites.formatting import tidy
from suitesmith.write.drafts import with_draft
from suitesmith.write.existing import missed_by, together
from suitesmith.write.learning import examples_for
from suitesmith.write.placement import default_destination
from suitesmith.write.together import DRAFT_CLASHES, beside_existing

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
    """By function, class or method, why some or all of it has no test."""
    suspected: tuple[Contradiction, ...]
    notes: tuple[str, ...] = ()
    faults: dict[str, str] = {}
    """By function, class or method, the cause of a fault in the search itself."""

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
    budget: float | None = None,
    workers: int | None = None,
    progress: Callable[[str], object] = lambda _: None,
) -> Written:
    """Tests for the task's function or class, or else for its whole module. Nothing is saved.

    Given `tests`, the pytest paths of existing tests, only cases that kill what those miss are
    written. `draft` is a passing suite to build on, such as a model's. The file is made to run at
    `destination`, or else in the project's first test path. `budget` is seconds for the search.
    """
    if task.project and destination is None:
        destination = default_destination(task, task.project)
    suites = SuiteRunner(runner, task, _place_in_project(task, destination))
    secrets = find_secrets(task.project, runner.sandbox)
    _check_importable(suites, secrets)
    ignored = ignored_lines(task.source)
    mutants = mutate(task.source, "default", function=task.function)
    mutants = [mutant for mutant in mutants if mutant.line not in ignored]
    if tests:
        progress(f"running the existing tests on {len(mutants)} mutants")
    wanted = missed_by(runner, task, tests, mutants, secrets) if tests else mutants
    files = project_files(task.project) if task.project else ()
    options = Options(
        seed=seed,
        suites=examples_for(runner, task, tests, secrets),
        budget=budget,
        kills_only=bool(tests),
        audit=True,
        workers=workers or cores(),
        private=[str(path) for path in files if secrets.is_private(path)],
    )

    def search(mutants: Sequence[Mutant], options: Options) -> list[Report]:
        progress("searching")
        found = find_cases(
            suites, mutants, options, lambda *n: progress("searched {} of {}".format(*n))
        )
        progress("checking that the tests pass, on other days and in other orders too")
        return proven(suites, _without_secrets(found, secrets))

    alone = reports = search(wanted, options)
    if draft := "" if secrets.origins(draft) else draft:
        reports, draft = with_draft(suites, alone, draft, wanted, options, search)
    progress("running the new tests with the existing ones")
    reports, note = beside_existing(suites, reports, tests, draft)
    if note == DRAFT_CLASHES:
        reports, draft = beside_existing(suites, alone, tests)[0], ""
    suite, cases = _finished(suites, assemble(reports, draft)[0], destination)
    progress(f"running the new tests on {len(wanted)} mutants")
    coverage = measure_coverage(runner, task, suite, at=suites.at) if suite else Coverage()
    return Written(
        suite=suite,
        cases=cases,
        coverage=together(measure_coverage(runner, task, tests), coverage) if tests else coverage,
        mutants=len(mutants),
        survivors=tuple(_measured(suites, suite, wanted) if suite else wanted),
        killed_before=len(mutants) - len(wanted),
        skipped={r.name: secrets.redact(r.skipped) for r in reports if r.skipped},
        suspected=tuple(found for report in reports for found in report.contradictions),
        notes=(secrets.redact(note),) if note else (),
        faults={r.name: secrets.redact(r.fault) for r in reports if r.fault},
    )


def _place_in_project(task: Task, destination: Path | None) -> str | None:
    """The file's path from the project's root. One that is saved outside runs as if at the root."""
    if not task.project or not destination:
        return None
    place, root = destination.parent.resolve() / destination.name, Path(task.project.root)
    return place.relative_to(root).as_posix() if place.is_relative_to(root) else None


def _check_importable(suites: SuiteRunner, secrets: Secrets) -> None:
    module = suites.task.module
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"no test can import `{module}`; rename the file")
    if secrets.is_private(suites.task.path):
        raise InputError("git ignores this file, so it may hold secrets, which tests would repeat")
    run = suites.run(f"import {module}\n\n\ndef test_import():\n    pass\n")
    if run.reason:
        cause = run.error or next(
            (case.message for case in run.failed), run.ending.replace("_", " ")
        )
        advice = suites.runner.sandbox.advice(cause)
        raise InputError(secrets.redact(f"cannot import {module}: {cause}\n{advice}".rstrip()))


def _without_secrets(reports: list[Report], secrets: Secrets) -> list[Report]:
    """The search makes up values for the secrets that it knows of. This catches the rest."""
    leaks: dict[str, set[Check]] = {}
    for check in (check for report in reports for check in report.checks):
        for origin in secrets.origins("\n".join(_texts_in(msgspec.to_builtins(check))))[:1]:
            leaks.setdefault(origin, set()).add(check)
    for origin, checks in leaks.items():
        reports = without(reports, checks, f"its test would hold a secret from {origin}")
    return reports


def _texts_in(value: object) -> list[str]:
    parts = value.values() if isinstance(value, dict) else value
    if isinstance(parts, str) or not isinstance(parts, Iterable):
        return [parts] if isinstance(parts, str) else []
    return [text for part in parts for text in _texts_in(part)]


def _finished(suites: SuiteRunner, suite: str, destination: Path | None) -> tuple[str, int]:
    """The file as it is to be saved, and how many cases it has."""
    if not suite:
        return "", 0
    task = suites.task
    subject = ".".join(filter(None, (task.module, task.function)))
    header = "" if suite.startswith(('"""', "'''")) else _HEADER.format(subject=subject) + "\n"
    suite = tidy(header + suite, destination, Path(task.project.root if task.project else "/"))
    _require_passing(task, run := suites.run(suite))
    return suite, len(run.cases)


def _measured(suites: SuiteRunner, suite: str, mutants: Sequence[Mutant]) -> list[Mutant]:
    run = suites.runner.run_mutants(suites.task, suite, mutants, at=suites.at)
    _require_passing(suites.task, run.baseline)
    return [mutant for mutant in mutants if not run.verdicts[mutant.id].caught]


def _require_passing(task: Task, run: SuiteRun) -> None:
    if run.reason:
        cause = run.error or ", ".join(case.name for case in run.failed) or run.ending
        raise HarnessError(f"the tests for {task.module} passed at first, then failed: {cause}")

"""The first half of `write`: choosing the mutants to kill, and searching for cases."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError, InputError
from suitesmith.guest.case_names import function_of
from suitesmith.guest.protocol import Options
from suitesmith.mutants import ignored_lines, mutate, parse
from suitesmith.progress import counted
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.advice import advice_on
from suitesmith.runner.pool import cores
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.search.assembly import assemble, without, without_unreliable
from suitesmith.search.finding import SearchInterrupted, SearchStoppedError, find_cases
from suitesmith.search.layout import checks_for_cases
from suitesmith.search.reports import Check, Report
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.suites.hazards import find_hazards
from suitesmith.suites.syntax import definitions
from suitesmith.write.existing import missed_by
from suitesmith.write.learning import examples_for
from suitesmith.write.placement import default_destination, place_in_project
from suitesmith.write.portability import without_unportable

Progress = Callable[[str], object]


class WriteRequest(Struct, frozen=True, kw_only=True):
    """The options of `write`. By default it makes a new file in the project's first test folder."""

    tests: Sequence[str] | None = None
    """Pytest paths of existing tests (empty for all). If set, write only what they miss."""
    mutants: Sequence[Mutant] | None = None
    """The mutants to kill, instead of all of the task's."""
    destination: Path | None = None
    existing: str = ""
    """The text at `destination`, if the new tests are to be appended to it."""
    seed: int = 0
    budget: float | None = None
    """The wall-clock limit in seconds, half of it for the search. 0 skips the search."""
    pytest_args: Sequence[str] = ()
    """Extra arguments for pytest, when it runs the existing tests."""
    workers: int | None = None


class Searched(Struct, frozen=True, kw_only=True):
    """The result of searching one module, from which `finish` makes the test file."""

    task: Task
    request: WriteRequest
    options: Options
    mutants: int
    wanted: list[Mutant]
    """The mutants to kill: those that the existing tests miss."""
    reports: list[Report]
    deadline: float = math.inf
    """When the budget runs out, on the clock of `time.monotonic`."""
    is_interrupted: bool = False


def search_module(
    runner: Runner, task: Task, request: WriteRequest, progress: Progress
) -> Searched:
    deadline = time.monotonic() + (request.budget or math.inf)
    if task.project:
        destination = request.destination or default_destination(task, task.project)
        request = replace(request, destination=destination)
        task = replace(task, test_path=place_in_project(task.project, destination))
    suites = SuiteRunner(runner, task, request.workers or cores())
    secrets = find_secrets(task.project, runner.sandbox)
    _check_importable(suites, secrets)
    if request.existing:
        _check_not_skipped(suites, request.existing)
    wanted = mutants = _all_mutants(task) if request.mutants is None else list(request.mutants)
    if request.tests is not None:
        progress(f"running the existing tests on {counted(len(mutants), 'mutant')}")
        wanted = missed_by(suites, [*request.tests, *request.pytest_args], mutants, secrets)
    if request.budget == 0:
        return Searched(
            task=task,
            request=request,
            options=Options(workers=suites.workers),
            mutants=len(mutants),
            wanted=wanted,
            reports=[],
        )
    options = Options(
        seed=request.seed,
        suites=examples_for(runner, task, request.tests or (), secrets),
        budget=request.budget and request.budget / 2,
        kills_only=request.tests is not None or request.mutants is not None,
        check_docstrings=True,
        for_people=True,
        workers=suites.workers,
        private=secrets.private_files,
    )
    is_interrupted = False
    try:
        reports = find_usable_cases(suites, wanted, options, progress)
    except SearchInterrupted as interrupt:
        progress("checking what has been found; press Ctrl-C again to leave without it")
        reports, is_interrupted = _usable(suites, interrupt.reports), True
    return Searched(
        task=task,
        request=request,
        options=options,
        mutants=len(mutants),
        wanted=wanted,
        reports=[_with_wanted_bugs(each, request) for each in reports],
        deadline=deadline,
        is_interrupted=is_interrupted,
    )


def find_usable_cases(
    suites: SuiteRunner, mutants: Sequence[Mutant], options: Options, progress: Progress
) -> list[Report]:
    """Run one search, and drop the cases that are unsafe or don't always pass."""
    progress("searching")
    try:
        found = find_cases(
            suites, mutants, options, lambda *n: progress("searched {} of {}".format(*n))
        )
    except SearchStoppedError as error:
        cause = find_secrets(suites.task.project, suites.runner.sandbox).redact(str(error))
        raise HarnessError(f"the search was stopped, so there is no score: {cause}") from None
    progress("checking that the tests pass, on other days and in other orders too")
    return _usable(suites, found)


def _usable(suites: SuiteRunner, found: list[Report]) -> list[Report]:
    secrets = find_secrets(suites.task.project, suites.runner.sandbox)
    reports = without_unreliable(suites, _without_secrets(found, secrets))
    return _without_hazards(suites, without_unportable(suites, reports))


def _with_wanted_bugs(report: Report, request: WriteRequest) -> Report:
    """Drop the suspected bugs that the file already tests; all of them if `mutants` is set."""
    new = (found for found in report.contradictions if found.call not in request.existing)
    return replace(report, contradictions=tuple(new) if request.mutants is None else ())


def lines_in_focus(task: Task) -> range:
    """The lines of the task's function, class or `Class.method`, or else of the whole module."""
    if not task.function:
        return range(1, task.source.count("\n") + 2)
    nodes = [node for name, node in definitions(parse(task.source)) if name == task.function]
    if not nodes:
        raise InputError(f"the module defines no function, class or method named `{task.function}`")
    first = min(each.lineno for each in (nodes[0], *nodes[0].decorator_list))
    return range(first, (nodes[-1].end_lineno or first) + 1)  # A property may have a setter.


def _all_mutants(task: Task) -> list[Mutant]:
    lines = set(lines_in_focus(task)).difference(ignored_lines(task.source))
    outermost = task.function and task.function.partition(".")[0]
    return [m for m in mutate(task.source, "default", function=outermost) if m.line in lines]


def _check_importable(suites: SuiteRunner, secrets: Secrets) -> None:
    module = suites.task.module
    if not all(part.isidentifier() for part in module.split(".")):
        raise InputError(f"no test can import `{module}`; rename the file")
    if secrets.is_private(suites.task.path):
        raise InputError("git ignores this file, so it may hold secrets, which tests would repeat")
    run = suites.run(suites.importing_suite())
    if run.reason == "no_tests" or any(case.outcome == "skipped" for case in run.cases):
        raise InputError(
            f"pytest skips or deselects a plain test that imports {module}; "
            "see its settings, conftest.py, and what the module does on import"
        )
    if run.reason:
        cause = run.error or next(
            (case.message for case in run.failed), run.ending.replace("_", " ")
        )
        project = suites.task.project
        advice = "\n".join(advice_on(cause, project, suites.runner.sandbox) if project else ())
        raise InputError(secrets.redact(f"cannot import {module}: {cause}\n{advice}".rstrip()))


def _check_not_skipped(suites: SuiteRunner, existing: str) -> None:
    """Refuse to append to a file that is skipped whole, as by `importorskip` or `pytestmark`."""
    name = suites.settings.test_name("test_that_is_appended")
    run = suites.run(f"{existing}\n\n\ndef {name}():\n    pass\n")
    outcomes = {case.outcome for case in run.cases if function_of(case.name) == name}
    if run.reason in (None, "no_tests", "false_failure") and outcomes <= {"skipped"}:
        raise InputError(
            f"pytest skips or deselects all of {suites.task.test_path}, "
            "so tests added to it would never run; choose another --out"
        )


def _without_hazards(suites: SuiteRunner, reports: list[Report]) -> list[Report]:
    """Drop the cases that could change real files or depend on private data.

    This repeats until clean: if a dropped case filled a cache, the next case now does that work.
    """
    suite, tests = assemble(reports)
    if not tests or not (hazards := find_hazards(suites.runner, suites.task, suite)):
        return reports
    for name, hazard in hazards.items():
        gone = checks_for_cases(tests, [name]) or {check for test in tests for check in test.checks}
        reports = without(reports, gone, f"its test is left out, since {hazard.reason}")
    return _without_hazards(suites, reports)


def _without_secrets(reports: list[Report], secrets: Secrets) -> list[Report]:
    """Drop the cases whose source contains a secret.

    An argument copied from an example may be a secret, which running the test would not reveal.
    """
    leaks: dict[str, set[Check]] = {}
    for check in (check for report in reports for check in report.checks):
        if origins := secrets.origins("\n".join(_texts_in(msgspec.to_builtins(check)))):
            leaks.setdefault(origins[0], set()).add(check)
    for origin, checks in leaks.items():
        reports = without(reports, checks, f"its test would hold a secret from {origin}")
    return reports


def _texts_in(value: object) -> list[str]:
    if isinstance(value, str):
        return [value]
    parts = value.values() if isinstance(value, dict) else value
    return [t for part in parts for t in _texts_in(part)] if isinstance(parts, Iterable) else []

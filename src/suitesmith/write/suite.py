"""The second half of `write`: building the test file from the found cases, and scoring it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.grade.assessment import Coverage, measure_coverage
from suitesmith.guest.case_names import function_of
from suitesmith.progress import counted
from suitesmith.records.mutant import Mutant
from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.secrets import find_secrets
from suitesmith.search.assembly import assemble
from suitesmith.search.reports import Contradiction, Report
from suitesmith.search.suite_runner import SuiteRunner, with_only
from suitesmith.suites.formatting import tidy
from suitesmith.suites.hazards import find_hazards
from suitesmith.suites.script import Script
from suitesmith.write.appending import appended, keeps_every_line, names_bound_in
from suitesmith.write.deadline import CutShortError, within_budget
from suitesmith.write.drafts import with_draft
from suitesmith.write.existing import combined_coverage
from suitesmith.write.searching import (
    Progress,
    Searched,
    WriteRequest,
    find_usable_cases,
    lines_in_focus,
    search_module,
)
from suitesmith.write.together import DRAFT_CLASHES, without_clashes

_NEW_FILE = WriteRequest()
_SURELY_KILLED = 3
"""If the search counts this many kills, the engine must confirm at least one.

The search may be wrong about a kill or two, since it runs cases outside pytest.
"""
_HEADER = '''"""Tests for {subject}.

Expected values come from running the code: they record what it does, which may not be right.
"""

'''


class Written(Struct, frozen=True, kw_only=True):
    """A test file and its scores. If existing tests were named, the scores include those too."""

    suite: str
    """The whole test file; empty when there was nothing to write."""
    cases: int
    """How many pytest cases are new."""
    coverage: Coverage
    mutants: int
    survivors: tuple[Mutant, ...]
    killed_before: int
    """How many mutants the existing tests kill."""
    skipped: dict[str, str]
    """Maps each function, class or method that is partly or wholly untested to the reason."""
    suspected: tuple[Contradiction, ...]
    notes: tuple[str, ...] = ()
    faults: dict[str, str] = {}
    """Tracebacks of bugs in the search itself, by the name of the function being searched."""
    is_measured: bool = True
    """False if the budget or Ctrl-C left no time for `coverage` and `survivors`."""
    is_interrupted: bool = False

    @property
    def score(self) -> float | None:
        """The mutation score; None if there are no mutants, no measurement, or search faults."""
        is_known = self.mutants and self.is_measured and not self.faults
        return 1 - len(self.survivors) / self.mutants if is_known else None


def _quiet(_: str) -> None:
    pass


def write_suite(
    runner: Runner, task: Task, request: WriteRequest = _NEW_FILE, progress: Progress = _quiet
) -> Written:
    """Write tests for the task's function or class, or else its module. Nothing is saved."""
    return finish(runner, search_module(runner, task, request, progress), "", progress)


def finish(runner: Runner, searched: Searched, draft: str, progress: Progress = _quiet) -> Written:
    """Build and measure the test file. `draft` is a passing suite to merge, such as a model's."""
    task, request, wanted = searched.task, searched.request, searched.wanted
    suites = SuiteRunner(runner, task, searched.options.workers)
    secrets = find_secrets(task.project, runner.sandbox)
    reports = searched.reports
    draft = _safe_part(suites, draft) if draft and not secrets.origins(draft) else ""
    if draft:
        search = partial(find_usable_cases, suites, progress=progress)
        reports, draft = with_draft(suites, searched, draft, search)
    notes: list[str] = []
    skipped_check = "The file passes alone, but was not {}: {}."
    try:
        with within_budget(searched, suites) as timed:
            progress("running the new tests with the existing ones")
            beside = partial(without_clashes, timed, request)
            reports, note = beside(reports, draft)
            if note == DRAFT_CLASHES:
                reports, draft = beside(searched.reports, "")[0], ""
            if note:
                notes.append(note)
    except CutShortError as cut:
        notes.append(skipped_check.format("run with the existing tests", cut))
        searched = replace(searched, is_interrupted=cut.by_user)
    suite, cases = _final_file(suites, request, reports, draft)
    coverage, survivors = None, wanted
    try:
        with within_budget(searched, suites) as timed:
            progress(f"running the new tests on {counted(len(wanted), 'mutant')}")
            coverage, survivors = _measured(timed, searched, suite)
        _require_agreement(reports, killed=len(wanted) - len(survivors))
    except CutShortError as cut:
        notes.append(skipped_check.format("scored", cut))
        searched = replace(searched, is_interrupted=cut.by_user)
    return Written(
        suite=suite,
        cases=cases,
        coverage=coverage or Coverage(),
        mutants=searched.mutants,
        survivors=tuple(survivors),
        killed_before=searched.mutants - len(wanted),
        skipped={r.name: secrets.redact(r.skipped) for r in reports if r.skipped},
        suspected=tuple(found for report in reports for found in report.contradictions),
        notes=tuple(map(secrets.redact, notes)),
        faults={r.name: secrets.redact(r.fault) for r in reports if r.fault},
        is_measured=coverage is not None,
        is_interrupted=searched.is_interrupted,
    )


def _safe_part(suites: SuiteRunner, draft: str) -> str:
    """Drop the tests of `draft` that could change real files or depend on private data."""
    unsafe = set(map(function_of, find_hazards(suites.runner, suites.task, draft)))
    safe = Script(draft).tests.keys() - unsafe
    if not unsafe:
        return draft
    return with_only(draft, safe) if safe else ""


def _measured(suites: SuiteRunner, searched: Searched, suite: str) -> tuple[Coverage, list[Mutant]]:
    request, wanted = searched.request, searched.wanted
    measure = partial(
        measure_coverage, suites.runner, suites.task, lines=lines_in_focus(suites.task)
    )
    coverage = measure(suite) if suite else Coverage()
    if suite and coverage == Coverage():  # Even importing the module would cover some lines.
        raise HarnessError("the coverage of the new tests could not be measured")
    if request.tests is not None:
        coverage = combined_coverage(measure([*request.tests, *request.pytest_args]), coverage)
    return coverage, _survivors(suites, suite, wanted) if suite else wanted


def _final_file(
    suites: SuiteRunner, request: WriteRequest, reports: Sequence[Report], draft: str
) -> tuple[str, int]:
    """Return the text of the file to save, and how many new cases it has."""
    task, existing = suites.task, request.existing
    old = names_bound_in(existing)
    if not (suite := assemble(reports, draft, old)[0]):
        return "", 0
    if not existing and not suite.startswith(('"""', "'''")):
        suite = _HEADER.format(subject=".".join(filter(None, (task.module, task.function)))) + suite
    root = Path(task.project.root if task.project else "/")
    suite = appended(existing, tidy(suite, request.destination, root))
    if existing and keeps_every_line(existing, ordered := tidy(suite, request.destination, root)):
        suite = ordered
    run = suites.run(suite)
    _require_passing(task, run)
    return suite, sum(function_of(name).partition("::")[0] not in old for name in run.names)


def _survivors(suites: SuiteRunner, suite: str, mutants: Sequence[Mutant]) -> list[Mutant]:
    run = suites.run_mutants(suite, mutants)
    _require_passing(suites.task, run.baseline)
    return [mutant for mutant in mutants if not run.verdicts[mutant.id].caught]


def _require_agreement(reports: Sequence[Report], *, killed: int) -> None:
    """Raise if the engine confirms none of the kills that the search counted on its own."""
    cases = (case for report in reports for case in report.cases)
    expected = len({goal for case in cases for goal in case.goals if goal < 0})
    if not killed and expected >= _SURELY_KILLED:
        raise HarnessError(
            f"the search killed {expected} mutants and the engine none, so there is no score"
        )


def _require_passing(task: Task, run: SuiteRun) -> None:
    if run.reason:
        cause = run.error or ", ".join(case.name for case in run.failed) or run.ending
        raise HarnessError(f"the tests for {task.module} passed at first, then failed: {cause}")

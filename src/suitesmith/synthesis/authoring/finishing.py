"""Turning a model's checked draft into the file to save, and adding the search's cases to it."""

from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.grade.assessment import Coverage, measure_coverage
from suitesmith.progress import counted
from suitesmith.records.mutant import Mutant
from suitesmith.runner import Runner
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.suites.script import Script
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.synthesis.authoring.naming import collectable
from suitesmith.synthesis.authoring.revising import Submission, revise
from suitesmith.synthesis.authoring.settling import without_cases
from suitesmith.write.appending import appended
from suitesmith.write.existing import combined_coverage
from suitesmith.write.searching import Progress, Searched, lines_in_focus
from suitesmith.write.suite import Written, finish, write_suite
from suitesmith.write.together import DRAFT_CLASHES, without_clashes

_NO_SEARCH = "The search added nothing, since it would record the suspected bugs as right."


def finish_draft(
    runner: Runner, module: Searched, draft: SuiteDraft, budget: float | None, progress: Progress
) -> tuple[Written, SuiteDraft]:
    """Build the file to save, giving the search `budget` seconds for the surviving mutants.

    Also return the draft, without any test that clashes with the existing ones. If none of the
    model's tests is left and no bug is suspected, the search alone writes the file.
    """
    if draft.harness_error:
        raise HarnessError(draft.harness_error)
    if draft.is_calls_only:
        return finish(runner, module, draft.suite, progress), draft
    suites, request = SuiteRunner(runner, module.task, module.options.workers), module.request
    progress("running the new tests with the existing ones")
    draft, note = _without_clashes(suites, module, draft)
    own = collectable(draft.suite, suites.settings)
    suspects_bugs = bool(draft.bugs or draft.reasons.keys() & draft.dropped.keys())
    if not own and not suspects_bugs and budget != 0:
        return write_suite(runner, module.task, replace(request, budget=budget), progress), draft
    written = Written(
        suite=appended(request.existing, own) if own else "",
        cases=draft.cases if own else 0,
        coverage=Coverage(),
        mutants=module.mutants,
        survivors=tuple(row.mutant for row in draft.missed) if own else tuple(module.wanted),
        killed_before=module.mutants - len(module.wanted),
        skipped={},
        suspected=(),
        notes=(note,) if note else (),
    )
    settled = {*draft.equivalent, *draft.declined}
    left = [mutant for mutant in written.survivors if mutant.id not in settled]
    if left and budget != 0 and suspects_bugs:
        written = replace(written, notes=(*written.notes, _NO_SEARCH))
    elif left and budget != 0:
        asked = replace(request, existing=written.suite, mutants=left, tests=None, budget=budget)
        try:
            written = _combined(written, write_suite(runner, module.task, asked, progress), left)
        except HarnessError as error:  # Save the model's tests even if the search fails.
            written = replace(written, faults={module.task.module: str(error)})
    return replace(written, coverage=_coverage(runner, module, written.suite)), draft


def _without_clashes(
    suites: SuiteRunner, module: Searched, draft: SuiteDraft
) -> tuple[SuiteDraft, str | None]:
    """Drop the draft's tests that fail when run with the project's tests, or make those fail."""

    def note_on(without: list[str]) -> str | None:
        suite = collectable(without_cases(draft.suite, without, []), suites.settings)
        return without_clashes(suites, module.request, [], suite)[1]

    if not draft.suite:
        return draft, None
    if (note := note_on([])) != DRAFT_CLASHES:
        return draft, note
    # Start with every test removed, then put back each one that causes no clash.
    gone = list(Script(draft.suite).tests)
    for name in list(gone):
        if note_on(rest := [other for other in gone if other != name]) != DRAFT_CLASHES:
            gone = rest
    dropped = draft.dropped | dict.fromkeys(gone, "it clashes with the existing tests")
    draft = replace(draft, suite=without_cases(draft.suite, gone, []), dropped=dropped)
    return revise(suites.runner, Submission(draft, None, suites.workers)), None


def _combined(written: Written, searched: Written, left: list[Mutant]) -> Written:
    killed = set(left).difference(searched.survivors)
    survivors = (mutant for mutant in written.survivors if mutant not in killed)
    notes = [*written.notes, *searched.notes]
    if count := searched.cases:
        notes.append(
            f"The search added the last {counted(count, 'case')}, pinning what the code does."
        )
    return replace(
        written,
        suite=searched.suite or written.suite,
        cases=written.cases + searched.cases,
        survivors=tuple(survivors),
        notes=tuple(notes),
        faults=searched.faults,
        is_interrupted=searched.is_interrupted,
    )


def _coverage(runner: Runner, module: Searched, suite: str) -> Coverage:
    task, request, lines = module.task, module.request, lines_in_focus(module.task)
    coverage = measure_coverage(runner, task, suite, lines=lines) if suite else Coverage()
    if request.tests is None:
        return coverage
    words = [*request.tests, *request.pytest_args]
    return combined_coverage(measure_coverage(runner, task, words, lines=lines), coverage)

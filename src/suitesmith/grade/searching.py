"""Level `search`: using the input search to make a repaired suite smaller and stronger."""

from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.guest.protocol import Options
from suitesmith.mutants import mutate
from suitesmith.records.grade import Change, Grounded
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.search.assembly import assemble, without_unreliable
from suitesmith.search.finding import SearchStoppedError, find_cases
from suitesmith.search.reports import Report
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.suites.formatting import tidy
from suitesmith.suites.script import Script


def search(
    runner: Runner,
    task: Task,
    repaired: Grounded,
    *,
    seed: int = 0,
    max_cases: int | None = None,
    effort: int = Options.effort,
) -> Grounded:
    """Search for tests, starting from `repaired`'s inputs. Its own tests stay if they add kills.

    With `max_cases`, each function or method gets the best tests of at most that many calls.
    With an `effort` of 0, the suite holds only the examples from the docstring and `repaired`.
    """
    mutants = _mutants(task)
    if max_cases:  # Skip condition mutants: they take two calls, and branch coverage counts them.
        mutants = [mutant for mutant in mutants if mutant.category != "condition"]
    suites = SuiteRunner(runner, task)
    options = Options(seed=seed, suites=[repaired.suite], effort=effort, max_cases=max_cases)
    try:
        found = find_cases(suites, mutants, options)
    except SearchStoppedError as error:  # The task's code may fail to import, or crash.
        found = [Report(task.module, skipped=str(error))]
    if fault := next((report.fault for report in found if report.fault), None):
        raise HarnessError(f"the search failed on {task.id}: {fault}")
    reports = without_unreliable(suites, found)
    suite, tests = assemble(reports)
    changes = [Change("unsearched", r.name, after=r.skipped) for r in reports if r.skipped]
    unimproved = replace(repaired, level="search", changes=(*repaired.changes, *changes))
    if not tests:
        return unimproved
    if repaired.grounded_valid:
        missed = [] if max_cases else suites.survivors(suite, mutants)
        kept = suites.needed_tests(repaired.suite, missed)
        suite, tests = assemble(reports, kept)
        trimmed = [name for name in Script(repaired.suite).tests if name not in Script(kept).tests]
        changes += [Change("trimmed", name) for name in trimmed]
    suite = tidy(suite)
    run = runner.run_suite(task, suite)
    if run.reason:
        return unimproved
    changes += [Change("searched", test.name) for test in tests]
    return replace(
        unimproved,
        grounded_valid=True,
        reason=None,
        suite=suite,
        tests=len(run.cases),
        changes=(*repaired.changes, *changes),
        failures=(),
    )


def _mutants(task: Task) -> list[Mutant]:
    """The `default` and `study` mutants. Cosmic Ray's are held out, as an independent check."""
    function = task.function if task.project else None
    distinct = {
        (mutant.start, mutant.end, mutant.replacement): replace(mutant, id=f"{name}:{mutant.id}")
        for name in ("default", "study")
        for mutant in mutate(task.source, name, function=function)
    }
    return sorted(distinct.values(), key=lambda mutant: mutant.start)

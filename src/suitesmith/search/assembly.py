"""Assembling the search's reports into a test file, and dropping the cases that fail in it."""

from collections.abc import Callable, Iterable, Sequence, Set

from msgspec.structs import replace

from suitesmith.search.aliases import hidden_from_pytest
from suitesmith.search.layout import Test, checks_for_cases, definitions, imports_of, lay_out
from suitesmith.search.reports import Check, Report
from suitesmith.search.suite_runner import SECONDS, SuiteRunner
from suitesmith.suites.flakiness import hash_seeds, unstable_cases
from suitesmith.suites.script import Script


def assemble(
    reports: Sequence[Report], draft: str = "", taken: Iterable[str] = ()
) -> tuple[str, list[Test]]:
    """Build a test file from `draft` followed by the reports' cases.

    Also return the added tests, whose names avoid those in `taken`.
    """
    script = Script(draft)
    tests = lay_out(reports, {*taken, *(getattr(node, "name", "") for node in script.tree.body)})
    if not tests:
        return draft, []
    imports, code = hidden_from_pytest(imports_of(tests), definitions(tests), reports[0].settings)
    script.require(imports)
    return f"{script.edited()}\n\n{code}", tests


def without_unreliable(suites: SuiteRunner, reports: Sequence[Report]) -> list[Report]:
    """Drop the cases that fail under pytest, in a first run or in the reruns for flakiness."""

    def failing(some: Sequence[Report]) -> set[Check] | None:
        """The checks that fail; None if the whole run breaks, as on a crash or a timeout."""
        try:
            suite, tests = assemble(some)
        except (SyntaxError, ValueError):  # A custom `repr` may not be valid Python.
            return None
        if not tests:
            return set()
        run = suites.run(suite)
        if run.reason not in (None, "false_failure"):
            return None
        return checks_for_cases(tests, (case.name for case in run.failed))

    reports = list(reports)
    while (gone := failing(reports)) != set():
        gone = gone or culprits(reports, lambda some: failing(some) is None)
        reports = without(reports, gone, "its test fails under pytest")
    suite, tests = assemble(reports)
    if not tests:
        return reports

    if suites.workers > 1:
        for seed in hash_seeds(suites.task):
            suites.runner.warm_up(suites.task.project, seed)

    def unstable(text: str) -> list[str] | None:
        return unstable_cases(suites.runner, suites.task, text, timeout=SECONDS)

    if (flaky := unstable(suite)) is None:
        gone = culprits(reports, lambda some: unstable(assemble(some)[0]) is None)
        return without_unreliable(suites, without(reports, gone, "not deterministic"))
    return without(reports, checks_for_cases(tests, flaky), "not deterministic")


def culprits(reports: Sequence[Report], is_bad: Callable[[list[Report]], bool]) -> set[Check]:
    """Find by bisection the checks that make `is_bad(reports)` true.

    If neither half is bad alone, the second half is blamed.
    """

    def among(checks: list[Check]) -> set[Check]:
        if len(checks) < 2:
            return set(checks)
        halves = checks[: len(checks) // 2], checks[len(checks) // 2 :]
        bad = [half for half in halves if is_bad(without(reports, set(everything) - set(half), ""))]
        return {check for half in bad for check in among(half)} if bad else set(halves[1])

    everything = [check for report in reports for check in report.checks]
    return among(everything)


def without(reports: Sequence[Report], gone: Set[Check], reason: str) -> list[Report]:
    """Remove the checks in `gone`. A report that loses a case records `reason` in `skipped`."""
    kept = []
    for report in reports:
        cases = tuple(case for case in report.cases if case not in gone)
        contradictions = tuple(found for found in report.contradictions if found not in gone)
        if cases != report.cases:
            report = replace(report, skipped=f"in part: {reason}" if cases else reason)
        kept.append(replace(report, cases=cases, contradictions=contradictions))
    return kept

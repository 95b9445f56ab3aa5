"""From the search's reports to a file that is known to pass, alone or beside a draft's tests."""

from collections.abc import Callable, Iterable, Sequence, Set

from msgspec.structs import replace

from suitesmith.search.aliases import hidden_from_pytest
from suitesmith.search.layout import Test, checks_named, definitions, imports_of, lay_out
from suitesmith.search.reports import Check, Report
from suitesmith.search.trying import SECONDS, SuiteRunner
from suitesmith.suites.flakiness import hash_seeds, unstable_cases
from suitesmith.suites.script import Script


def assemble(
    reports: Sequence[Report], draft: str = "", taken: Iterable[str] = ()
) -> tuple[str, list[Test]]:
    """A test file of `draft` and then the reports' cases, and the tests that were added.

    None of those has a name that is `taken`.
    """
    script = Script(draft)
    tests = lay_out(reports, {*taken, *(getattr(node, "name", "") for node in script.tree.body)})
    if not tests:
        return draft, []
    imports, code = hidden_from_pytest(imports_of(tests), definitions(tests), reports[0].settings)
    script.require(imports)
    return f"{script.edited()}\n\n{code}", tests


def proven(suites: SuiteRunner, reports: Sequence[Report]) -> list[Report]:
    """The reports, less each case that fails under pytest, at first or in a rerun."""

    def failing(some: Sequence[Report]) -> set[Check] | None:
        """None if the run breaks as a whole."""
        try:
            suite, tests = assemble(some)
        except (SyntaxError, ValueError):  # A value's own `repr` may be anything.
            return None
        if not tests:
            return set()
        run = suites.run(suite)
        is_whole = run.reason in (None, "false_failure")
        return checks_named(tests, (case.name for case in run.failed)) if is_whole else None

    reports = list(reports)
    while (gone := failing(reports)) != set():
        gone = gone or culprits(reports, lambda some: failing(some) is None)
        reports = without(reports, gone, "its test fails under pytest")
    suite, tests = assemble(reports)
    if not tests:
        return reports

    for seed in hash_seeds(suites.task) if suites.workers > 1 else ():
        suites.runner.warm_up(suites.task.project, seed)

    def unstable(text: str) -> list[str] | None:
        return unstable_cases(suites.runner, suites.task, text, timeout=SECONDS)

    if (flaky := unstable(suite)) is None:
        gone = culprits(reports, lambda some: unstable(assemble(some)[0]) is None)
        return proven(suites, without(reports, gone, "not deterministic"))
    return without(reports, checks_named(tests, flaky), "not deterministic")


def culprits(reports: Sequence[Report], is_bad: Callable[[list[Report]], bool]) -> set[Check]:
    """Given that the reports together are bad, the checks to blame, found by halving."""

    def among(checks: list[Check]) -> set[Check]:
        if len(checks) < 2:
            return set(checks)
        halves = checks[: len(checks) // 2], checks[len(checks) // 2 :]
        bad = [half for half in halves if is_bad(without(reports, everything - set(half), ""))]
        return {check for half in bad for check in among(half)} if bad else set(halves[1])

    everything = {check for report in reports for check in report.checks}
    return among([check for report in reports for check in report.checks])


def without(reports: Sequence[Report], gone: Set[Check], reason: str) -> list[Report]:
    """The reports less the checks that are `gone`, each noting the `reason` for its loss."""
    kept = []
    for report in reports:
        cases = tuple(case for case in report.cases if case not in gone)
        contradictions = tuple(found for found in report.contradictions if found not in gone)
        if cases != report.cases:
            report = replace(report, skipped=f"in part: {reason}" if cases else reason)
        kept.append(replace(report, cases=cases, contradictions=contradictions))
    return kept

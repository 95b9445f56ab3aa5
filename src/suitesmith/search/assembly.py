"""From the search's reports to a file that is known to pass, alone or beside a draft's tests."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.search.layout import Test, definitions, imports_of, lay_out
from suitesmith.search.probing import Report
from suitesmith.suites.flakiness import unstable_cases
from suitesmith.suites.script import Script


def assemble(reports: Sequence[Report], draft: str = "") -> tuple[str, list[Test]]:
    """A test file of `draft` and then the reports' cases, and the tests that were added."""
    script = Script(draft)
    tests = lay_out(reports, {getattr(node, "name", "") for node in script.tree.body})
    if not tests:
        return draft, []
    script.require(imports_of(tests))
    return f"{script.edited()}\n\n{definitions(tests)}", tests


def proven(runner: Runner, task: Task, reports: Sequence[Report]) -> list[Report]:
    """The reports, less each case that fails under pytest, at first or in a rerun."""
    try:
        suite, tests = assemble(reports)
    except (SyntaxError, ValueError):  # A value's own `repr` may be anything.
        return _one_by_one(runner, task, reports)
    if not tests:
        return list(reports)
    checks = [check for test in tests for check in test.checks]
    run = runner.run_suite(task, suite)
    if run.reason not in (None, "false_failure") or len(run.cases) != len(checks):
        return _one_by_one(runner, task, reports)
    unstable = unstable_cases(runner, task, suite)
    if unstable is None:
        return _one_by_one(runner, task, reports)
    failed = {case.name for case in (*run.failed, *unstable)}
    gone = {check for case, check in zip(run.cases, checks, strict=True) if case.name in failed}
    if not gone:
        return list(reports)
    return proven(runner, task, [_without(report, gone, "not deterministic") for report in reports])


def _one_by_one(runner: Runner, task: Task, reports: Sequence[Report]) -> list[Report]:
    """Something breaks the whole run: find out which report holds it."""
    if len(reports) == 1:
        return [_without(reports[0], set(reports[0].checks), "its tests don't run under pytest")]
    return [kept for report in reports for kept in proven(runner, task, [report])]


def _without(report: Report, gone: Set[object], reason: str) -> Report:
    cases = tuple(case for case in report.cases if case not in gone)
    contradictions = tuple(found for found in report.contradictions if found not in gone)
    if cases != report.cases:
        report = replace(report, skipped=f"in part: {reason}" if cases else reason)
    return replace(report, cases=cases, contradictions=contradictions)


def survivors(runner: Runner, task: Task, suite: str, mutants: Sequence[Mutant]) -> list[Mutant]:
    """All of `mutants` where there is no suite, or it fails."""
    verdicts = runner.run_mutants(task, suite, mutants).verdicts if suite and mutants else {}
    return [m for m in mutants if m.id not in verdicts or not verdicts[m.id].caught]


def killers(runner: Runner, task: Task, suite: str, mutants: Sequence[Mutant]) -> str:
    """`suite` with only the tests that it takes to kill what it can of `mutants`; maybe nothing."""
    beyond = survivors(runner, task, suite, mutants)
    left, needed = [mutant for mutant in mutants if mutant not in beyond], set[str]()
    if not left:
        return ""
    for name in Script(suite).tests:
        remaining = survivors(runner, task, _only(suite, {name}), left)
        if remaining != left:
            needed.add(name)
        left = remaining
    return suite if left else _only(suite, needed)


def _only(suite: str, names: Set[str]) -> str:
    script = Script(suite)
    for name, test in script.tests.items():
        if name not in names:
            script.remove(test)
    return script.edited()

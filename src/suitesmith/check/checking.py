"""One run of `check`: observe the tests, rerun them, and run the reliable ones against mutants."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from suitesmith.check.findings import CheckReport, Failing, Flaky
from suitesmith.check.flaky import flaky_cases
from suitesmith.check.measuring import add_table, redundant
from suitesmith.check.observing import Observed, failure_of, observe
from suitesmith.check.pairing import sources_under_test
from suitesmith.check.running import Tests
from suitesmith.check.subjects import Subjects
from suitesmith.check.unchecked import TestCode, unchecked_tests
from suitesmith.guest.case_names import function_of
from suitesmith.runner import Runner
from suitesmith.runner.runner import team_of
from suitesmith.runner.secrets import Secrets, find_secrets

_MUTANTS_PER_WORKER = 30
_DEFAULT_SUBJECTS = Subjects()


def check_tests(
    runner: Runner,
    tests: Tests,
    subjects: Subjects = _DEFAULT_SUBJECTS,
    *,
    only: Callable[[str], bool] | None = None,
    workers: int = 1,
    whole_table: bool = True,
) -> CheckReport:
    """Check `tests`. All of them run, but the report covers just the node ids that `only` accepts.

    `whole_table=False` takes about half the time. It reports no redundant tests, and stops at a
    mutant's first killer unless the mutant is run by a test that may check nothing.
    """
    secrets = find_secrets(tests.project, runner.sandbox)
    candidates = subjects.candidates(tests, secrets)
    observed = observe(runner, tests, candidates, untruncated=bool(secrets))
    run, seen = observed.run, observed.seen
    if run.reason not in (None, "false_failure") and (run.cases or not observed.fatal):
        fallback = "pytest collects no tests" if run.reason == "no_tests" else "the tests hang"
        return CheckReport(error=secrets.redact(run.error or fallback))

    report, sound = _outcomes(runner, observed, workers)
    picked = [case for name, case in seen.items() if only is None or only(name)]
    run_by = [case.functions for case in picked] if only else None
    mutants = subjects.mutants(tests, sources_under_test(picked, candidates), candidates, run_by)
    report.sources = {path: tests.text_of(path) for path in mutants}
    code = TestCode(tests, seen)
    with ExitStack() as helpers:
        count = min(workers - 1, sum(map(len, mutants.values())) // _MUTANTS_PER_WORKER)
        more = [helpers.enter_context(Runner(runner.sandbox)) for _ in range(count)]
        for helper in more:
            helper.warm_up(tests.project)
        add_table(
            report, team_of([runner, *more], tests.project), sound, mutants, code, whole_table
        )
    report.table = subjects.with_accepted(tests, report.table)

    expected_to_fail = {found.test for found in report.expected_failures}
    not_judged = set(map(function_of, report.set_aside | expected_to_fail))
    passed = [case for case in picked if case.name not in report.skipped]
    judged = [case for case in passed if function_of(case.name) not in not_judged]
    report.unchecked = list(unchecked_tests(code, judged, report.table, mutants))
    named = {found.test for found in report.unchecked}
    functions = dict.fromkeys(function_of(case.name) for case in judged)
    if whole_table:
        report.redundant = redundant([f for f in functions if f not in named], report.table)
    if secrets.private_files or runner.sandbox.env:
        report.failing = _without_private_values(runner, tests, report.failing)
    return _public(report, only or (lambda _: True), secrets)


def _outcomes(runner: Runner, observed: Observed, workers: int) -> tuple[CheckReport, Tests]:
    """Report the failing, flaky and skipped tests. Also return the tests that remain to run."""
    tests, run, seen = observed.tests, observed.run, observed.seen

    @cache
    def text_of(*paths: str) -> str:
        on_disk = (p for p in paths if p in tests.unsaved or Path(tests.project.root, p).is_file())
        return "\n".join(map(tests.text_of, on_disk))

    code = {name: text_of(*case.lines, *sorted(case.functions)) for name, case in seen.items()}
    causes, tracing_failures = flaky_cases(runner, observed, code, workers) if seen else ({}, set())
    report = CheckReport(cases=[*run.names, *(found.test for found in observed.fatal)])
    report.functions_run = {name: case.functions for name, case in seen.items()}
    for case in run.cases:
        own = seen.get(case.name)
        if case.name in causes:
            report.flaky.append(Flaky(case.name, own.line if own else 1, causes[case.name]))
        elif case.outcome == "failed" and case.name not in tracing_failures:
            report.failing.append(failure_of(case, own, tests))
        elif case.outcome == "skipped" and own and own.xfail is not None:
            report.expected_failures.append(failure_of(case, own, tests))
        elif case.outcome == "skipped":
            report.skipped.append(case.name)
    report.failing += observed.fatal
    return report, tests.without(report.set_aside)


def _without_private_values(runner: Runner, tests: Tests, failing: list[Failing]) -> list[Failing]:
    """Hide failure messages that depend on private data, as redaction misses derived values."""
    hidden = {
        name: f"it fails, and its values are not shown, since {hazard.reason}"
        for path in dict.fromkeys(found.test.partition("::")[0] for found in failing)
        if path.endswith(".py")
        for name, hazard in tests.hazards(runner, path).items()
        if hazard.kind == "private data"
    }
    return [Failing(f.test, f.line, hidden[f.test]) if f.test in hidden else f for f in failing]


def _public(report: CheckReport, is_picked: Callable[[str], bool], secrets: Secrets) -> CheckReport:
    """Narrow the report to the picked tests, and redact secrets from its failures."""

    def shown(failures: Collection[Failing]) -> list[Failing]:
        return [
            replace(
                found,
                message=secrets.redact(found.message),
                expected=found.expected and secrets.redact(found.expected),
                actual=found.actual and secrets.redact(found.actual),
            )
            for found in failures
            if is_picked(found.test)
        ]

    return replace(
        report,
        cases=[*filter(is_picked, report.cases)],
        skipped=[*filter(is_picked, report.skipped)],
        failing=shown(report.failing),
        expected_failures=shown(report.expected_failures),
        flaky=[found for found in report.flaky if is_picked(found.test)],
    )

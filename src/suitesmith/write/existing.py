"""The kills and coverage of a project's existing tests."""

from collections.abc import Sequence

from suitesmith.errors import FailingTestsError
from suitesmith.grade.assessment import Coverage
from suitesmith.records.mutant import Mutant
from suitesmith.runner.secrets import Secrets
from suitesmith.search.suite_runner import SuiteRunner


def missed_by(
    suites: SuiteRunner, tests: Sequence[str], mutants: Sequence[Mutant], secrets: Secrets
) -> list[Mutant]:
    """List the mutants that the existing `tests` miss. Raise `FailingTestsError` if they fail."""
    run = suites.runner.run_project_mutants(suites.task, tests, mutants, workers=suites.workers)
    baseline, verdicts = run.baseline, run.verdicts
    if baseline.reason == "no_tests" and not tests:
        return list(mutants)
    if baseline.reason:
        failures = [f"{case.name}: " + case.message.partition("\n")[0] for case in baseline.failed]
        detail = "\n  ".join(failures[:20]) or baseline.error or baseline.reason.replace("_", " ")
        raise FailingTestsError(f"the existing tests must pass first:\n  {secrets.redact(detail)}")
    return [mutant for mutant in mutants if not verdicts[mutant.id].caught]


def combined_coverage(first: Coverage, second: Coverage) -> Coverage:
    """Combine the coverage of two sets of tests: a line or branch is missed if both miss it."""
    if not first.lines or not second.lines:
        return max(first, second, key=lambda coverage: coverage.lines)
    lines = tuple(line for line in first.missed_lines if line in second.missed_lines)
    arcs = tuple(arc for arc in first.missed_branches if arc in second.missed_branches)
    line_share = 1 - (1 - first.lines) * len(lines) / max(len(first.missed_lines), 1)
    arc_share = 1 - (1 - first.branches) * len(arcs) / max(len(first.missed_branches), 1)
    return Coverage(line_share, arc_share, lines, arcs)

"""A suite's pass rate."""

from suitesmith.records.run import SuiteRun


def pass_rate(run: SuiteRun, *, unparsed: int = 0) -> float:
    """The fraction of unskipped cases that pass, with `unparsed` extra tests counted as failed."""
    if run.reason not in (None, "false_failure"):
        return 0.0
    passed = sum(case.outcome == "passed" for case in run.cases)
    return passed / (passed + len(run.failed) + unparsed) if passed else 0.0

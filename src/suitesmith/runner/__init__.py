"""Long-lived sandboxed workers that run tests and give verdicts on mutants."""

from suitesmith.runner.judging import MutationRun
from suitesmith.runner.pool import Each, run_each
from suitesmith.runner.runner import CallResult, Runner

__all__ = ["CallResult", "Each", "MutationRun", "Runner", "run_each"]

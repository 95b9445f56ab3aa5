"""Running part of a suite as if it were the whole, which saves collecting and running the rest."""

from collections.abc import Collection, Sequence

from suitesmith.runner.baseline import Baseline, take_baseline
from suitesmith.runner.jobs import Job
from suitesmith.runner.plans import Suite
from suitesmith.sandbox import Sandbox
from suitesmith.score.running import Mutants, Run

WORTH_A_SUBSET_SECONDS = 0.25
"""A subset needs a baseline of its own, so it must save at least this much on every run."""


def not_worth_running(
    timed: Baseline, names: Sequence[str], needed: Collection[str], sandbox: Sandbox
) -> set[str]:
    """The tests in `names` that are not `needed`; empty if skipping them would save little time.

    With a service, tests may depend on each other's data, so none is skipped.
    """
    seconds = {n: trace.seconds for n, trace in zip(timed.run.names, timed.tests, strict=True)}
    others = set(names).difference(needed)
    saved = sum(seconds.get(name, 0) for name in others)
    return others if saved >= WORTH_A_SUBSET_SECONDS and not sandbox.grants_service else set()


def subset_of(
    run: Run, job: Job, names: Sequence[str], left_out: Collection[str]
) -> tuple[Job, Baseline] | None:
    """Make a job that skips the `left_out` tests, and take its baseline. None if that fails."""
    kept = {_file_of(name) for name in names if name not in left_out}
    ignored = [f"--ignore={file}" for file in sorted({*map(_file_of, left_out)} - kept - {""})]
    job = job | {"tests": [*job["tests"], *ignored], "left_out": sorted(left_out)}
    baseline = take_baseline(run.ask, job)
    return (job, baseline) if baseline.run.reason in (None, "no_tests") else None


def covered(job: Job, baseline: Baseline, mutants: Mutants) -> Mutants:
    """The `mutants` that some test of the baseline could notice."""
    plans = Suite(baseline).plans(job["sources"], mutants) if baseline.tests else []
    found = {(plan.path, plan.mutant) for plan in plans if plan.covered}
    return {path: [m for m in chosen if (path, m) in found] for path, chosen in mutants.items()}


def _file_of(test: str) -> str:
    return test.partition("::")[0]

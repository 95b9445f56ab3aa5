"""Running a subset of a suite, which saves collecting and running the other tests."""

from collections.abc import Collection, Sequence

from suitesmith.guest.case_names import unneeded_collectors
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
    """Pick the tests to skip: the `names` not `needed`, or none if that saves little time.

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
    unneeded = sorted(unneeded_collectors(names, {*names}.difference(left_out)))
    ignored = [f"--ignore={node}" for node in unneeded if "::" not in node]
    job = job | {"tests": [*job["tests"], *ignored]}
    job |= {"left_out": sorted(left_out), "not_collected": unneeded}
    baseline = take_baseline(run.ask, job)
    return (job, baseline) if baseline.run.reason in (None, "no_tests") else None


def covered(job: Job, baseline: Baseline, mutants: Mutants) -> Mutants:
    """Keep only the `mutants` that some test of the baseline could notice."""
    plans = Suite(baseline).plans(job["sources"], mutants) if baseline.tests else []
    found = {(plan.path, plan.mutant) for plan in plans if plan.covered}
    return {path: [m for m in chosen if (path, m) in found] for path, chosen in mutants.items()}

"""Whether a suite that passed once will pass again."""

import re
import sys
from collections.abc import Iterator
from typing import Any, Literal

from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.project import project_files
from suitesmith.runner.secrets import find_secrets

_HASH_SEEDS = 7
"""Seeds for code that uses sets. Two items keep their order under each half the time."""
RANDOM_SEEDS = 16
"""Further runs for code that draws random numbers."""
_PERTURB = "suitesmith.guest.plugins.perturb"
_IMPORTED = re.compile(r"(?m)^\s*(?:from|import)\s+([\w.]+)")
_SETS = re.compile(
    r"set\b|\bhash\(|\{[^{}:]*(,|\bfor\b)[^{}:]*\}|\{\*|(keys|items)\(\)\s*[-&|^]", re.IGNORECASE
)


def hash_seeds(task: Task) -> range:
    """Two, or more where the module or what it imports may use sets."""
    imported = {name.partition(".")[0] for name in _IMPORTED.findall(task.source)}
    reaches_further = task.project is not None and not imported <= sys.stdlib_module_names
    return range(1, 1 + (_HASH_SEEDS if reaches_further or _SETS.search(task.source) else 2))


def reruns(runner: Runner, task: Task, suite: str, **options: Any) -> Iterator[SuiteRun]:
    """Run `suite` under other hash seeds, orders, dates and random seeds: two runs, usually."""

    def run(seed: int, hash_seed: int, order: Literal["file", "reverse", "alone"]) -> SuiteRun:
        payload = {"seed": seed, "steps": seed % 3}
        return runner.run_suite(
            task,
            suite,
            hash_seed=hash_seed,
            order=order,
            plugin=_PERTURB,
            payload=payload,
            **options,
        )

    first = run(1, 1, "alone")
    yield first
    yield run(2, 2, "reverse")
    for seed in hash_seeds(task)[2:]:
        yield run(seed, seed, "file")
    if first.events:
        for seed in range(RANDOM_SEEDS):
            yield run(100 + seed, 1, "file")


def unstable_cases(runner: Runner, task: Task, suite: str, **options: Any) -> list[str] | None:
    """The cases of a passing suite that fail in some rerun; None if a whole rerun breaks.

    In a project, one rerun is as if on another machine, whose secrets differ too.
    """
    failed: list[str] = []
    for run in reruns(runner, task, suite, **options):
        if run.reason not in (None, "false_failure"):
            return None
        failed += [case.name for case in run.failed]
    if task.project is not None:
        private = find_secrets(task.project, runner.sandbox).is_private
        files = [str(path) for path in project_files(task.project) if private(path)]
        payload = {
            "seed": 0,
            "steps": 0,
            "machine": {"files": files, "variables": runner.sandbox.env},
        }
        run = runner.run_suite(task, suite, plugin=_PERTURB, payload=payload, **options)
        failed += [case.name for case in run.failed]
    return list(dict.fromkeys(failed))

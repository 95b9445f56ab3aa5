"""Detecting flaky tests, by rerunning a suite with other seeds, orders, dates and time zones."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from suitesmith.records.run import SuiteRun
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.runner.runner import Order

_HASH_SEEDS = 7
"""How many hash seeds to try on code that uses sets. A seed swaps two items only half the time."""
RANDOM_SEEDS = 16
"""How many further runs to make, each with its own seed, if the code draws random numbers."""
PERTURB = "suitesmith.guest.plugins.perturb"
_ZONES = ("<+1345>-13:45", "<-11>11", "UTC0", "CET-1CEST,M3.5.0,M10.5.0/3")
_CLOCK_OR_CHANCE = re.compile(r"time|date|uuid|urandom|secrets|thread")
_IMPORTED = re.compile(r"(?m)^\s*(?:from|import)\s+([\w.]+)")
_SETS = re.compile(
    r"(?<![a-z.])(frozen)?set\b|\bhash\(|\{[^{}:]*(,|\bfor\b)[^{}:]*\}|\{\*"
    r"|(keys|items)\(\)\s*[-&|^]",
    re.IGNORECASE,
)


class Variation(Struct, frozen=True, kw_only=True):
    """The conditions of one test run: seeds, test order, date, time zone and directory order."""

    seed: int = 0
    hash_seed: int = 0
    order: Order = "file"
    steps: int = 0
    """How far to move the clock forward, in steps of about 401 days."""
    zone: str = ""
    listing: int = 0
    """The order of folder listings: 0 is the file system's, 1 by name, and 2 in reverse."""

    @property
    def payload(self) -> dict[str, object]:
        return {"seed": self.seed, "steps": self.steps, "zone": self.zone, "listing": self.listing}


def variations(code: str) -> list[Variation]:
    """The conditions for reruns: three, or seven if `code` may use sets, the clock or chance."""
    uses_sets = _SETS.search(code)
    count = _HASH_SEEDS if uses_sets or _CLOCK_OR_CHANCE.search(code) else 3
    orders: dict[int, Order] = {1: "alone", 2: "reverse"}
    return [
        Variation(
            seed=number,
            # Each hash seed needs its own worker, so code without sets gets only 0 and 1.
            hash_seed=max(number - 2, 0) if uses_sets or number <= 3 else 0,
            order=orders.get(number, "file"),
            steps=number,
            listing=number % 3,
            zone=_ZONES[(number - 1) % len(_ZONES)],
        )
        for number in range(1, count + 1)
    ]


def hash_seeds(task: Task) -> range:
    """The hash seeds to try: two, or more if the module or what it imports may use sets."""
    imported = {name.partition(".")[0] for name in _IMPORTED.findall(task.source)}
    imports_unseen_code = task.project is not None and not imported <= sys.stdlib_module_names
    count = _HASH_SEEDS if imports_unseen_code or _SETS.search(task.source) else 2
    return range(1, count + 1)


def reruns(runner: Runner, task: Task, suite: str, **options: Any) -> Iterator[SuiteRun]:
    """Rerun `suite` under other hash seeds, orders, dates and random seeds. Most need two runs."""

    def run(seed: int, hash_seed: int, order: Order) -> SuiteRun:
        payload = {"seed": seed, "steps": seed % 3, "listing": seed % 3}
        return runner.run_suite(
            task,
            suite,
            hash_seed=hash_seed,
            order=order,
            plugin=PERTURB,
            payload=payload,
            **options,
        )

    first = run(1, 1, "alone")
    yield first
    yield run(2, 2, "reverse")
    for seed in hash_seeds(task)[2:]:
        yield run(seed, seed, "file")
    if first.events:  # The plugin saw the code draw a random number.
        for seed in range(RANDOM_SEEDS):
            yield run(100 + seed, 1, "file")


def unstable_cases(runner: Runner, task: Task, suite: str, **options: Any) -> list[str] | None:
    """The cases of a passing suite that fail in some rerun; None if a whole rerun breaks.

    For a task in a project, one more rerun simulates another machine.
    """
    failed: list[str] = []
    for run in reruns(runner, task, suite, **options):
        if run.reason not in (None, "false_failure"):
            return None
        failed += [case.name for case in run.failed]
    if task.project is not None:
        payload = {"seed": 0, "steps": 0, "machine": True}
        run = runner.run_suite(task, suite, plugin=PERTURB, payload=payload, **options)
        failed += [case.name for case in run.failed]
    return list(dict.fromkeys(failed))

"""Running the search, which lives in `guest/search`, a batch of functions at a time."""

from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.records.mutant import Mutant
from suitesmith.search.reports import Report
from suitesmith.search.trying import SuiteRunner

EFFORT = 40_000
"""The most work for one function, in executions of a small one. Most need a fraction of it."""
_SLOW_SECONDS = 10.0
"""Work bounds the search of a function. This much processor time ends one whose every call is
slow, and is the only thing that can make two runs with one seed differ."""
_WORK_A_SECOND = 25_000
_BATCH_SECONDS = 1800
"""This only ends a search that the code under test has wrecked."""
_BATCH = 12
"""Functions that are searched side by side. Later batches leave out what earlier ones achieved."""
_PLUGIN = "suitesmith.guest.search.module_search"
_WEIGHTS = {"string": 0.1, "call": 0.3, "return": 0.5, "assign": 0.5, "arith": 3.0, "bitwise": 3.0}
"""Where cases are too few to kill every mutant: there are more ways to get a sum wrong than its one
mutant stands for, and the three mutants of a string fall together."""


class Options(Struct, frozen=True, kw_only=True):
    seed: int = 0
    suites: Sequence[str] = ()
    """Python text whose calls are places to start from."""
    effort: int = EFFORT
    budget: float | None = None
    """Seconds for the whole search, in place of `effort`."""
    max_cases: int | None = None
    """For each function. A case is then one call."""
    kills_only: bool = False
    """Leave out cases that only add coverage."""
    audit: bool = False
    """Check the docstrings' examples, and pin no value that one contradicts."""
    workers: int = 1
    private: Sequence[str] = ()
    """The project's files that hold secrets."""


class SearchStoppedError(HarnessError):
    """The search of a module ended without a report."""


class _Batch(Struct):
    reports: list[Report]
    following: int | None = None
    total: int = 0


def find_cases(
    suites: SuiteRunner,
    mutants: Sequence[Mutant],
    options: Options,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Report]:
    """Search each function, class and method of the task, or those in focus."""
    task = suites.task
    payload = msgspec.structs.asdict(options) | {
        "module": task.module,
        "source": task.source,
        "function": task.function,
        "mutants": [(m.start, m.end, m.replacement, _WEIGHTS.get(m.category, 1)) for m in mutants],
        "granted": list(suites.runner.sandbox.env),
        "batch": _BATCH,
        "seconds": _SLOW_SECONDS,
        "work_a_second": _WORK_A_SECOND,
    }
    reports, achieved = list[Report](), set[int]()
    start: int | None = 0
    while start is not None:
        payload |= {"start": start, "achieved": sorted(achieved)}
        timeout = _BATCH_SECONDS + 4 * (options.budget or 0)
        run = suites.run(suites.importing_suite(), plugin=_PLUGIN, payload=payload, timeout=timeout)
        try:
            batch = msgspec.convert(run.events[-1] if run.events else None, _Batch)
        except msgspec.ValidationError:
            failure = next((case.message for case in run.cases), "") or run.ending.replace("_", " ")
            raise SearchStoppedError(run.error or failure) from None
        essential = (case for report in batch.reports for case in report.cases if case.essential)
        achieved.update(goal for case in essential for goal in case.goals)
        for report in batch.reports:
            cases = tuple(c for c in report.cases if c.essential or not c.goals <= achieved)
            achieved.update(goal for case in cases for goal in case.goals)
            reports.append(replace(report, cases=cases, settings=suites.settings))
        start = batch.following
        progress(batch.total if start is None else start, batch.total)
    return sorted(reports, key=lambda report: report.line)

"""Running the search, which lives in `guest/search`, a batch of functions at a time."""

import dataclasses
import time
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import HarnessError
from suitesmith.guest.protocol import Batch, Options
from suitesmith.records.mutant import Mutant
from suitesmith.search.repeats import without_repeats
from suitesmith.search.reports import Report
from suitesmith.search.suite_runner import SECONDS, SuiteRunner

_BATCH_SECONDS = 1800
"""The timeout of a batch when there is no `--budget`. Only a search that hangs reaches it."""
_PLUGIN = "suitesmith.guest.search.module_search"


class SearchStoppedError(HarnessError):
    """The search of a module ended without a report."""


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C during the search. It carries the reports of the finished batches."""

    def __init__(self, reports: list[Report]) -> None:
        self.reports = reports


class _BatchResult(Struct):
    reports: list[Report]
    following: int | None = None
    """The index of the first function of the next batch; None after the last batch."""
    total: int = 0
    """How many functions, classes and methods there are to search, in all batches."""


def find_cases(
    suites: SuiteRunner,
    mutants: Sequence[Mutant],
    options: Options,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[Report]:
    """Search each function, class and method of the task's module, or only those in focus.

    `progress` gets the number that have been searched, and the total.
    """
    task, began = suites.task, time.monotonic()
    request = Batch(
        options=options,
        module=task.module,
        source=task.source,
        function=task.function,
        mutants=[(mutant.start, mutant.end, mutant.replacement) for mutant in mutants],
        granted=list(suites.runner.sandbox.env),
    )
    reports, achieved = list[Report](), set[int]()
    start: int | None = 0
    while start is not None:
        left = options.budget and options.budget - (time.monotonic() - began)
        request = dataclasses.replace(
            request, start=start, achieved=sorted(achieved), seconds_left=left
        )
        timeout = _BATCH_SECONDS if left is None else SECONDS + 2 * max(left, 0)
        try:
            run = suites.run(
                suites.importing_suite(), plugin=_PLUGIN, payload=request, timeout=timeout
            )
        except KeyboardInterrupt:
            raise SearchInterrupted(sorted(reports, key=lambda report: report.line)) from None
        try:
            batch = msgspec.convert(run.events[-1] if run.events else None, _BatchResult)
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
    reports.sort(key=lambda report: report.line)
    return without_repeats(reports) if options.for_people else reports

"""The baseline: one traced run of the unmutated code, showing which lines each test runs."""

import time
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from suitesmith.guest.accesses import WRITES_DATA
from suitesmith.guest.case_names import as_named_in
from suitesmith.records.run import SuiteRun
from suitesmith.runner.jobs import Ask, Job, suite_run
from suitesmith.runner.worker import Response

Watch = Callable[[Iterator[object], int], Iterator[object]]
"""A progress display: it wraps an iterator of finished tests, and is given their total."""
Place = tuple[str, int]
"""A file and a line."""


class BaselineTrace(Struct, frozen=True):
    """What one test, or pytest's collection, did. The defaults mean that nothing is known.

    A job with `watch` traces every file of the project, and fills the last three fields.
    """

    lines: dict[str, list[int]] = {}
    """The lines that ran, by target file."""
    read: list[str] = []
    """The target files that it read as text."""
    rounds: int | None = None
    """The most times that it ran any one line. None if there were too many to count."""
    seconds: float = 0.0
    untraced: bool = True
    """It ran code that we could not trace, such as in another process."""
    peeks: bool = False
    """In a graded suite, it looked at the code under test instead of running it."""
    draws_inputs: bool = False
    """Hypothesis makes its inputs, partly from the constants that it finds in the source."""
    forkable_after: bool = False
    """The process can safely be forked after it: no thread, socket or the like is left."""
    calls: list[tuple[Place, Place]] = []
    """Pairs of a calling line in the project and the first line of the function called."""
    opened: list[Place] = []
    """The changed data files that it opened, with line 0, and the lines that opened them."""
    doctest_names: list[str] = []
    """The words in a doctest's examples."""


class Collected(Struct, frozen=True):
    tests: int = 0
    files: list[str] = []
    """The modules of the project that collection imported."""
    libraries: list[str] = []
    """Libraries imported after the first target file, if it is safe to preload them."""
    already_imported: list[str] = []
    """The target files that pytest had already imported for its own use."""
    inputs: dict[str, tuple[str, str]] = {}
    """With `watch`, by test: a digest of its marks and fixtures, and one of its parameters."""


class Baseline(Struct, frozen=True):
    run: SuiteRun
    collection: BaselineTrace
    tests: list[BaselineTrace]
    """In the order of the run's cases."""
    collected: Collected
    explain: bool = False
    """The tests may need pytest to rewrite their asserts."""


def take_baseline(ask: Ask, job: Job, watch: Watch | None = None) -> Baseline:
    job = job | {"baseline": True}
    reply = ask(job | {"kind": "trace", "progress": watch is not None})
    collected = msgspec.convert(next(iter(reply.all("collected")), {}), Collected)
    if watch:
        for _ in watch(_follow(ask, reply), collected.tests):
            pass
    if reply.all(WRITES_DATA):  # The next job gets a copy of the data folders.
        return take_baseline(ask, job, watch)
    traced, traces = suite_run(reply), msgspec.convert(reply.all("trace"), list[BaselineTrace])
    is_empty_on_purpose = traced.reason == "no_tests" and ("watch" in job or "left_out" in job)
    if traced.reason is None or (is_empty_on_purpose and traces):
        return Baseline(traced, traces[0], traces[1:], collected)
    # Tracing may itself have broken a test, such as one that is timed, so run again without it.
    # Such a test has no trace, and in a graded suite it may be hiding that it reads the source.
    graded, began = job["suite"] is not None, time.monotonic()
    run = suite_run(ask(job if graded else job | {"explain": True, "tracebacks": True}))
    upset = BaselineTrace(
        seconds=time.monotonic() - began, peeks=graded and traced.ending != "timed_out"
    )
    seen = zip(traced.cases, traces[1:], strict=False)
    known = {case.name: trace for case, trace in seen if case.outcome != "failed"}
    collection = traces[0] if traces and not traced.error else upset
    tests = [known.get(name, upset) for name in as_named_in(traced.names, run.names)]
    return Baseline(run, collection, tests, collected, explain=not graded)


def _follow(ask: Ask, reply: Response) -> Iterator[object]:
    """Resume the job until it ends, adding its reports to `reply`. Yields each test's result."""
    while reply.ending == "paused":
        more = ask({"kind": "resume"})
        reply.ending, reply.error = more.ending, more.error
        reply.frames += more.frames
        yield from more.all("case")

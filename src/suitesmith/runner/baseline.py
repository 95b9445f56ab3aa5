"""The baseline: one traced run of the unmutated code, showing which lines each test runs."""

import time
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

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
    """How often its most-run line ran, from which a mutant's loop limit is computed. None if there
    were too many runs to count."""
    seconds: float = 0.0
    untraced: bool = True
    """Whether it ran code that we could not trace, such as in another process."""
    peeks: bool = False
    """In a graded suite, whether it read or inspected the code under test (see `guest.peeking`)."""
    waits: bool = False
    """It slept or was blocked for a while, so it may depend on timing."""
    draws_inputs: bool = False
    """Whether it is a Hypothesis test, whose inputs depend on the constants in the source."""
    forkable_after: bool = False
    """Whether the process can safely be forked after it: no thread, socket or the like is left."""
    calls: list[tuple[Place, Place]] = []
    """Pairs of a calling line in the project and the first line of the function called."""
    opened: list[Place] = []
    """The changed data files that it opened, with line 0, and the lines that opened them."""
    doctest_names: list[str] = []
    """The words in a doctest's examples."""


class Collected(Struct, frozen=True):
    """What pytest's collection found and imported."""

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
    """Whether trials must turn on pytest's assertion rewriting, as the tests may depend on it."""


def take_baseline(ask: Ask, job: Job, watch: Watch | None = None) -> Baseline:
    """Run the unmutated tests with tracing. If that fails, run them once more without it."""
    job = job | {"baseline": True}
    reply = ask(job | {"kind": "trace", "progress": watch is not None})
    collected = msgspec.convert(next(iter(reply.all("collected")), {}), Collected)
    if watch:
        for _ in watch(_resume_to_end(ask, reply), collected.tests):
            pass
    if reply.needs_data:  # Start again: the runner now copies the data folders.
        return take_baseline(ask, job, watch)
    traced, traces = suite_run(reply), msgspec.convert(reply.all("trace"), list[BaselineTrace])
    is_empty_on_purpose = traced.reason == "no_tests" and ("watch" in job or "left_out" in job)
    if traced.reason is None or (is_empty_on_purpose and traces):
        return Baseline(traced, traces[0], traces[1:], collected)
    # Tracing may itself have broken a test, such as one that is timed, so run again without it.
    # Such a test has no trace. In a graded suite it counts as peeking, since it may have failed on
    # purpose to hide that it reads the source.
    graded, began = job["suite"] is not None, time.monotonic()
    run = suite_run(ask(job if graded else job | {"explain": True, "tracebacks": True}))
    unknown = BaselineTrace(
        seconds=time.monotonic() - began, peeks=graded and traced.ending != "timed_out"
    )
    seen = zip(traced.cases, traces[1:], strict=False)
    known = {case.name: trace for case, trace in seen if case.outcome != "failed"}
    collection = traces[0] if traces and not traced.error else unknown
    tests = [known.get(name, unknown) for name in as_named_in(traced.names, run.names)]
    return Baseline(run, collection, tests, collected, explain=not graded)


def _resume_to_end(ask: Ask, reply: Response) -> Iterator[object]:
    """Resume the job until it ends, adding its reports to `reply`. Yields each test's result."""
    while reply.ending == "paused":
        more = ask({"kind": "resume"})
        reply.ending, reply.error, reply.needs_data = more.ending, more.error, more.needs_data
        reply.frames += more.frames
        yield from more.all("case")

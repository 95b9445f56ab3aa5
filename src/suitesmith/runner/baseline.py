"""The baseline: one traced run of the unmutated code, showing which lines each test runs."""

import time
from collections.abc import Callable, Iterator

import msgspec
from msgspec import Struct

from suitesmith.guest.case_names import as_named_in
from suitesmith.records.run import SuiteRun
from suitesmith.runner.jobs import Ask, Job, suite_run
from suitesmith.runner.worker import Response

ProgressDisplay = Callable[[Iterator[object], int], Iterator[object]]
"""A progress display: it wraps an iterator of finished tests, and is given the test count."""
Place = tuple[str, int]
"""A file's path and a line number."""


class BaselineTrace(Struct, frozen=True):
    """What one test, or pytest's collection, did. The defaults mean that nothing is known.

    The last three fields are filled only if the job has `watch`, which traces the whole project.
    """

    lines: dict[str, list[int]] = {}
    """The line numbers that ran, by target file (a file that has mutants)."""
    read: list[str] = []
    """The target files that the test read as text."""
    rounds: int | None = None
    """The highest execution count of any line, which sets a mutant's loop limit. None if there were
    too many to count."""
    seconds: float = 0.0
    untraced: bool = True
    """Whether the test may have run code that we could not trace, such as in a subprocess."""
    peeks: bool = False
    """Whether a graded test read or inspected the code under test (see `guest.peeking`)."""
    waits: bool = False
    """Whether the test slept or blocked for a while, and so may depend on timing."""
    draws_inputs: bool = False
    """Whether this is a Hypothesis test, whose inputs depend on the constants in the source."""
    forkable_after: bool = False
    """Whether it is safe to fork after the test: it left no thread, socket or the like."""
    calls: list[tuple[Place, Place]] = []
    """Pairs of a calling line in the project and the first line of the function called."""
    opened: list[Place] = []
    """The changed data files that the test opened, as `(path, 0)`, and the lines opening them."""
    doctest_names: list[str] = []
    """The words in a doctest's examples."""


class Collected(Struct, frozen=True):
    """What pytest's collection found and imported."""

    tests: int = 0
    files: list[str] = []
    """The modules of the project that collection imported."""
    libraries: list[str] = []
    """The libraries to preload: those imported after the first target file. Empty if unsafe."""
    already_imported: list[str] = []
    """The target files that pytest had already imported for its own use."""
    inputs: dict[str, tuple[str, str]] = {}
    """With `watch`, two digests for each test: of its marks and fixtures, and of its parameters."""


class Baseline(Struct, frozen=True):
    run: SuiteRun
    collection: BaselineTrace
    tests: list[BaselineTrace]
    """One trace for each of `run.cases`, in the same order."""
    collected: Collected
    explain: bool = False
    """Whether trials must turn on pytest's assertion rewriting, as the tests may depend on it."""


def take_baseline(ask: Ask, job: Job, display: ProgressDisplay | None = None) -> Baseline:
    """Run the unmutated tests with tracing. If that fails, run them once more without it."""
    job = job | {"baseline": True}
    reply = ask(job | {"kind": "trace", "progress": display is not None})
    collected = msgspec.convert(next(iter(reply.all("collected")), {}), Collected)
    if display:
        for _ in display(_resume_to_end(ask, reply), collected.tests):
            pass
    if reply.needs_data:  # Start again: the runner now copies the data folders.
        return take_baseline(ask, job, display)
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
    """Resume a paused job until it ends, extending `reply`. Yields each test's result."""
    while reply.ending == "paused":
        more = ask({"kind": "resume"})
        reply.ending, reply.error, reply.needs_data = more.ending, more.error, more.needs_data
        reply.frames += more.frames
        yield from more.all("case")

"""The walker: an unmutated pytest run that pauses between tests, and forks there for trials.

A trial is a fork that goes on as `pytest -x` would, with a mutant in place. The host chooses
where the walker pauses and which tests each trial runs; `docs/engine.md` says how.
"""

import builtins
import gc
import json
import linecache
import mmap
import os
import random
import resource
import sys
from functools import partial
from typing import Any, NoReturn

from .. import budget
from ..canary import CANARY
from ..case_names import as_named_in, unneeded_collectors
from . import deadlock, forks
from .batching import BatchRunner
from .ending import end_run, unfreeze_on_gc_calls
from .endless import limit_loops
from .forkability import Forkability, rewind
from .forks import Channel, ForkOutcome
from .hotswap import LiveCode, Swaps
from .loading import HiddenModule, edited, encoded
from .new_process import run_pytest
from .preload import import_environment, preload
from .scratch import overwrite
from .session import Session, stop_shrinking
from .spawns import SPAWNS, could_run_our_code
from .tracing import TargetFiles

Request = dict[str, Any]

_FULL_DISK_BYTES = 2**20
_SCRATCH = os.environ["TMPDIR"]


class Walker:
    def __init__(
        self, job: Request, session: Session, channel: Channel, hidden: HiddenModule | None
    ) -> None:
        self._job, self._session, self._channel, self._hidden = job, session, channel, hidden
        self._targets, self._live = TargetFiles(job["sources"]), LiveCode(job["sources"])
        self._forkability = Forkability()
        self._awaits_import = job["pause"] == "import"
        self._items: list[Any] = []
        """The tests, by index. An entry is None if this trial did not collect that test."""
        self._position = 0
        self._trial: Request | None = None
        self._import_environment: object = None
        # The running test's index, in shared memory so that the walker can read it after a crash.
        self._current_test = memoryview(mmap.mmap(-1, 8)).cast("q")

    def walk(self) -> NoReturn:
        if self._hidden:
            self._hidden.before_import = self._pause_before_import
        budget.install()
        unfreeze_on_gc_calls()
        if self._job["pause"] == "start":
            self._serve()
        elif self._job["pause"] == "process":
            self._serve()
            self._channel.finish(self._run_new_process)
        elif self._awaits_import and not self._hidden:
            sys.addaudithook(self._on_audit)
        collected = partial(self._channel.finish, self._collected)
        self._session.collect(self._job["tests"], [self._forkability], collected)

    def _on_audit(self, event: str, arguments: Any) -> None:
        if self._awaits_import and (
            (event == "open" and self._targets.find(arguments[0]))
            or (event in SPAWNS and could_run_our_code(event, arguments, sys._getframe(1)))
        ):
            self._pause_before_import()

    def _pause_before_import(self) -> None:
        if self._awaits_import:
            self._awaits_import = False
            preload(self._job["libraries"], os.environ["PYTHONPATH"].split(os.pathsep))
            self._import_environment = import_environment()
            gc.freeze()  # So that a trial's garbage collector does not copy shared pages.
            self._serve()

    def _collected(self) -> None:
        self._pause_before_import()  # If collection did not import the targets, pause now.
        session, peeking = self._session, set(self._job["peeking"])
        self._items = [item for item in session.items if session.name(item) not in peeking]
        if self._trial is None:
            expected = self._job["names"]
            if as_named_in(expected, [*map(session.name, self._items)]) != expected:
                return
            self._live.update()
            self._serve()
        elif (
            self._job["libraries"]
            and not session.errors
            and import_environment() != self._import_environment
        ):
            # Collection changed the environment after libraries were preloaded: discard the trial.
            self._channel.report("result", None)
            return
        elif self._trial["collects_chosen"] and not session.errors and not self._restore_indices():
            self._channel.report("result", None)
            return
        self._run_trial()

    def _restore_indices(self) -> bool:
        """Give each collected test its index in the baseline.

        False if a test is new or out of order, or if a chosen one is missing.
        """
        assert self._trial is not None
        expected = self._job["names"]
        names = as_named_in(expected, [*map(self._session.name, self._items)])
        by_name = dict(zip(names, self._items, strict=True))
        self._items = [*map(by_name.get, expected)]
        is_in_order = names == [name for name in expected if name in by_name]
        return is_in_order and all(self._items[index] for index in self._trial["tests"])

    def _serve(self) -> None:
        """Answer the host's requests to advance or to fork. Returns only in a trial's fork."""
        try:
            # A new interpreter inherits no threads or open files, so skip the safety check.
            files = {} if self._job["pause"] == "process" else self._forkability.open_files()
            while files is not None:
                request = self._channel.pause()
                forks.limit_cpu(self._job["timeout"])
                if not rewind(files):
                    break
                if request["kind"] == "advance":
                    files = self._forkability.open_files() if self._advance(request["to"]) else None
                elif self._fork_trial(request):
                    return
        # Tests may have patched a function that we use. The host then forks from an earlier point.
        except Exception as error:
            self._channel.report("error", repr(error))
        self._channel.finish(lambda: None)

    def _advance(self, end: int) -> bool:
        """Run the tests up to, but not including, index `end`. Returns whether they passed."""
        for index in range(self._position, end):
            if self._session.run(self._items[index], self._items[index + 1])["outcome"] == "failed":
                return False
        self._position = end
        self._live.update()
        return True

    def _fork_trial(self, request: Request) -> bool:
        """Fork a trial. True in the fork; the parent waits, reports the result and gets False."""
        swaps: Swaps | None = []
        if function := request.get("swap"):
            path, first, last, before, after = function
            swaps = self._live.swaps(path, range(first, last + 1), before, after)
        if swaps is None:
            return False
        job, random_state = self._job, random.getstate()
        importing = 0.0 if job["pause"] == "tests" else job["collection"]["seconds"]
        self._current_test[0] = -1
        share = budget.LOW_SHARE if request["has_low_limits"] else 1
        side = forks.fork(share * budget.seconds_allowed(importing, job["timeout"]))
        if isinstance(side, forks.Fork):
            seconds = max(
                share * budget.wait_allowed(request["seconds"], job["timeout"]),
                2 * request["seconds"],
            )
            self._report(side.listen(seconds, on_idle=partial(self._probe_if_overdue, side, {})))
            return False
        self._channel.adopt(side)
        self._trial = request
        if job["pause"] != "tests":
            self._session.stop_at_first_error()  # A collection error already makes it a crash.
        if request["collects_chosen"]:
            chosen = (job["names"][index] for index in request["tests"])
            self._session.not_collected |= unneeded_collectors(job["names"], chosen)
        random.setstate(random_state)  # Python reseeds after a fork, undoing the tests' seed.
        for live, code in swaps:
            live.__code__ = code
        if self._hidden:
            [original] = job["sources"].values()
            self._hidden.source = edited(job["sources"], request["edits"]).get(
                job["path"], original
            )
        for path, *_ in request["edits"]:
            linecache.cache.pop(self._targets.absolute[path], None)
        _limit_subprocesses(budget.seconds_allowed(request["seconds"], job["timeout"]))
        setattr(builtins, CANARY, self._on_canary)
        limit_loops(budget.rounds_allowed(job["collection"]["rounds"]))
        stuck = {"verdict": "timed_out", "reason": "it waits, and nothing is left to wake it"}
        report = partial(self._channel.report, "result", stuck)
        deadlock.on_deadlock(partial(self._channel.finish, report))
        return True

    def _probe_if_overdue(self, trial: forks.Fork, idle_since: dict[int, float]) -> None:
        """Probe for a deadlock once the trial has idled for twice the baseline's time.

        An earlier probe isn't worth the risk that its signal disturbs a test.
        """
        job, index = self._job, self._current_test[0]
        usual = 0.0
        if index < 0:
            usual = job["collection"]["seconds"]
        elif index < len(job["names"]):
            _, usual = job["budgets"][job["names"][index]]
        if forks.clock() - idle_since.setdefault(index, forks.clock()) > 2 * usual:
            trial.send_signal(deadlock.PROBE)

    def _on_canary(self) -> None:
        """Report that the canary has run, and end the trial after the current test."""
        assert self._trial is not None
        delattr(builtins, CANARY)
        self._trial["last"] = -1
        self._channel.report("canary", None)

    def _report(self, outcome: ForkOutcome) -> None:
        frames = [json.loads(frame) for frame in outcome.frames]
        reports = dict(frames)
        if "fault" in reports:
            self._channel.report("error", reports["fault"])
            return
        if outcome.ending != "finished" or "result" not in reports:
            verdict = "timed_out" if outcome.ending == "timed_out" else "crashed"
            reports["result"] = {"verdict": verdict, "reason": outcome.error or ""}
        if reports["result"]:
            failures = [value for kind, value in frames if kind == "failure"]
            seen = {"index": self._current_test[0], "failures": failures}
            seen |= {"canary_ran": "canary" in reports, "disk_full": _disk_is_full()}
            self._channel.report("result", seen | reports["result"])

    def _run_new_process(self) -> None:
        assert self._trial is not None
        job = self._job
        if self._hidden:
            overwrite(job["path"], encoded(self._hidden.source))
        prefix = f"{job['suite_path']}::" if self._session.one_file else ""
        arguments = [*job["tests"], *(f"--deselect={prefix}{name}" for name in job["peeking"])]
        result = run_pytest(arguments if self._trial["keep_going"] else ["-x", *arguments])
        if _subprocesses_timed_out():
            forks.out_of_time()
        places = {name: index for index, name in enumerate(job["names"])}
        for failure in result.get("failures", ()):
            failure["name"] = failure["name"].removeprefix(prefix)
            failure["index"] = places.get(failure["name"], -1)
        if "failures" in result:
            killer = result["failures"][0]
            result |= {"test": killer["name"], "index": killer["index"]}
        self._channel.report("result", result)

    def _run_trial(self) -> None:
        assert self._trial is not None
        session, items, job = self._session, self._items, self._job
        report = partial(self._channel.report, "result")
        if session.errors or not items:
            report({"verdict": "crashed", "reason": (session.errors or ["no tests are left"])[0]})
            return
        trial, end = self._trial, max(len(items), len(job["names"]))
        chosen = [i for i in trial["tests"] or range(self._position, end) if i < len(items)]
        if chosen and chosen[0] != self._position:
            session.tear_down_before(items[chosen[0]])

        def begin(place: int) -> bool:
            if _subprocesses_timed_out():
                forks.out_of_time()
            if (index := chosen[place]) > trial.get("last", end):
                return False
            # A mutant may add tests, which have no baseline timing and so get the largest budget.
            rounds, seconds = job["budgets"].get(session.name(items[index]), job["largest_budget"])
            self._current_test[0] = index
            limit_loops(budget.rounds_allowed(rounds, has_low_limits=trial["has_low_limits"]))
            forks.extend_cpu(budget.SECONDS_FACTOR * seconds)
            stop_shrinking(items[index])
            return True

        kill: Request | None = None
        # Don't batch when listing every failure: pytest would blame a batch's first test for the
        # unraisable exceptions of the others.
        tests, may_batch = [items[index] for index in chosen], not trial["keep_going"]
        for place, case in BatchRunner(session, tests, begin, may_batch=may_batch).run():
            index = chosen[place]
            if case["outcome"] == "failed":
                killer = {"test": case["name"], "before_teardown": case["phase"] != "teardown"}
                through_target = any(map(self._targets.find, session.files_in_traceback))
                where = {"index": index, "through_target": through_target}
                kill = kill or {"verdict": "killed", "reason": case["message"], **killer, **where}
                if not trial["keep_going"]:
                    break
                self._channel.report("failure", case | where)
        if _subprocesses_timed_out():
            forks.out_of_time()
        ran_to_the_end = not kill and not trial["tests"] and trial.get("last", end) >= end
        if ran_to_the_end and job["ends_cleanly"]:
            self._current_test[0] = end
            if problem := end_run(items[0].session):
                kill = {"verdict": "killed", "reason": f"after the last test: {problem}"}
        elif job["has_service"]:  # Let fixtures clean up the service, as under `pytest -x`.
            session.tear_down_before(None)
        report(kill or {"verdict": "survived"})


def _disk_is_full() -> bool:
    disk = os.statvfs(_SCRATCH)
    no_space = disk.f_blocks and disk.f_bavail * disk.f_frsize < _FULL_DISK_BYTES
    return bool(no_space or (disk.f_files and not disk.f_favail))


def _limit_subprocesses(cpu_seconds: float) -> None:
    """Set `RLIMIT_CPU` for the tests' subprocesses, which don't inherit our CPU timer."""
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    if hard == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_CPU, (int(cpu_seconds) + 2, hard))


def _subprocesses_timed_out() -> bool:
    """Whether the tests' subprocesses have used up the limit that `_limit_subprocesses` set."""
    used, limit = (
        resource.getrusage(resource.RUSAGE_CHILDREN),
        resource.getrlimit(resource.RLIMIT_CPU),
    )
    return 0 < limit[0] < used.ru_utime + used.ru_stime + 1

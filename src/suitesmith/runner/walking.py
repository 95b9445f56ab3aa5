"""Driving a worker's walker, the paused pytest run that trials fork from (`docs/engine.md`)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from suitesmith.records.mutant import Verdict
from suitesmith.runner.jobs import Ask, Job
from suitesmith.runner.plans import MutantPlan, Suite

Point = int | Literal["import", "start", "process"]
"""Where a trial starts: before the test with this index, before the first import of a file with
mutants ("import"), before pytest starts ("start"), or in a new interpreter ("process")."""

_MAX_FAILED_POINTS = 3
"""Give up on a walker after it fails to reach this many points, since each try reruns tests."""


class TrialFailure(Struct, frozen=True):
    index: int
    name: str
    message: str
    """The exception, as `Type: text`."""
    phase: Literal["setup", "call", "teardown"]
    line: int | None = None
    """The innermost line of the test's own file that the exception passed through."""
    through_target: bool = False
    """Whether the traceback passes through a file with mutants, as when the code crashes."""


class Result(Struct, frozen=True):
    verdict: Verdict
    index: int = -1
    """The index of the last test that began: -1 before the first, the test count after the last."""
    test: str | None = None
    """The test that failed, or that was running when the trial timed out or crashed."""
    reason: str = ""
    before_teardown: bool = False
    """Whether the test failed in its set-up or its call, and not in its teardown."""
    through_target: bool = False
    """Whether the killer's traceback passes through a file with mutants."""
    disk_full: bool = False
    """Whether the disk was full when the trial ended."""
    canary_ran: bool = False
    failures: tuple[TrialFailure, ...] = ()
    """With `keep_going`, every test that failed before the trial ended."""


def passed(result: Result | None) -> bool:
    """Whether a trial could start, and all its tests passed."""
    return result is not None and not result.verdict.caught


class Walk:
    """The host's handle on one walker, which it starts, advances or restarts for each trial."""

    def __init__(self, ask: Ask, job: Job, suite: Suite) -> None:
        self._ask, self._job, self._suite = ask, suite.walk_job(job), suite
        self._at: Point | None = None
        self._unreachable: defaultdict[str, set[Point]] = defaultdict(set)
        self.error = ""
        """The walker's last error message."""

    def trial(
        self,
        point: Point,
        plans: Sequence[MutantPlan],
        tests: list[int] | None = None,
        *,
        last: int | None = None,
        keep_going: bool = False,
        has_low_limits: bool = False,
    ) -> Result | None:
        """Run `tests`, or all that remain, with these mutants in place, and stop after `last`.

        Without mutants, this is a control. Returns None if no faithful trial can start from
        `point`. The trial stops at the first failure, unless `keep_going` is set. With
        `has_low_limits`, it times out sooner, so a time-out must be confirmed without them.
        """
        suite = self._suite
        request: Job = {"kind": "trial", "edits": [plan.edit for plan in plans], "tests": tests}
        request |= {"keep_going": keep_going, "has_low_limits": has_low_limits}
        if last is not None:
            request["last"] = last
        if isinstance(point, str):
            request["seconds"] = suite.collection_seconds + suite.seconds_from(0)
        else:
            request["seconds"] = suite.seconds(tests) if tests else suite.seconds_from(point)
            if plans and plans[0].reach.imported_by < point:
                [plan] = plans
                if (excerpt := plan.excerpt()) is None:
                    return None
                request["swap"] = plan.path, *excerpt
        if not self._go_to(point):
            return None
        # Collecting only `tests` is quicker. If the mutant changes the test list, collect all.
        is_narrow = point == "import" and bool(tests) and self._job["suite"] is None
        self._send(request | {"collects_chosen": is_narrow}, point)
        if is_narrow and self._result is None and self._go_to(point):
            self._send(request | {"collects_chosen": False}, point)
        result = self._result
        if result and result.verdict.caught and 0 <= result.index < len(suite.names):
            return replace(result, test=result.test or suite.names[result.index])
        return result

    def stop(self) -> None:
        if self._at is not None:
            self._send({"kind": "stop"}, None)

    def _go_to(self, point: Point) -> bool:
        """Pause the walker at `point`, restarting it if necessary. False if it can't get there."""
        pause = point if isinstance(point, str) else "tests"
        failed = self._unreachable[pause]
        if point in failed or len(failed) >= _MAX_FAILED_POINTS:
            return False
        can_advance = isinstance(self._at, int) and isinstance(point, int) and self._at < point
        if self._at != point and not can_advance:
            libraries = self._job["libraries"] if pause == "import" else []
            first = point if isinstance(point, str) else 0
            self._send(self._job | {"pause": pause, "libraries": libraries}, first)
        if self._at not in (point, None):
            self._send({"kind": "advance", "to": point}, point)
        if self._at is None:
            failed.add(point)
        return self._at == point

    def _send(self, request: Job, point: Point | None) -> None:
        reply = self._ask(request)
        self._at = point if reply.ending == "paused" else None
        self.error = "\n".join(reply.all("error")) or reply.error or self.error
        self._result = msgspec.convert(next(iter(reply.all("result")), None), Result | None)

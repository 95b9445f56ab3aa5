"""Checking that forks and hot swaps give true results on this machine and this project.

A *control* is a trial with no mutant. A *canary* is a harmless edit that reports when it runs. A
start point for trials is *sound* if a control passes from it and a canary runs.
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence

from suitesmith.errors import HarnessError, SetupError
from suitesmith.guest.canary import CANARY
from suitesmith.mutants import parse
from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.run import CaseResult, SuiteRun
from suitesmith.runner.plans import MutantPlan, Suite
from suitesmith.runner.walking import Point, Result, Walk, passed

_CONTROL_ATTEMPTS = 3
_CANARY_ATTEMPTS = 3
_CALL_CANARY = f"getattr(__import__('builtins'), {CANARY!r}, int)(); "
"""Code that calls the canary built-in, or `int()` in a test's subprocess, which lacks it."""
_FULL_DISK = re.compile(r"No space left on device|[Dd]is[ck] quota exceeded|disk is full")


class FlakyError(Exception):
    """The unmutated tests passed once, and now keep failing."""

    def __init__(self, test: str | None, reason: str) -> None:
        message = f"passed once and then failed, with no change to the code ({reason})"
        cases = (CaseResult(test, "failed", message),) if test else ()
        error = None if test else f"the run {message}"
        self.run = SuiteRun(ending="finished", cases=cases, error=error)


def mentions_full_disk(message: str) -> bool:
    return bool(_FULL_DISK.search(message))


def failed_on_full_disk(result: Result) -> bool:
    """Whether the trial failed while the disk was full, which may be the real cause."""
    return result.verdict.caught and (result.disk_full or mentions_full_disk(result.reason))


def full_disk_error() -> SetupError:
    return SetupError(
        "the disk was full while the tests ran, so their failures mean nothing. "
        "Free some space, or set TMPDIR to a folder on another disk."
    )


class Controls:
    """Runs controls and canaries, and caches their results. Shared by all workers."""

    def __init__(
        self, suite: Suite, sources: Mapping[str, str], plans: Sequence[MutantPlan]
    ) -> None:
        self._suite, self._sources, self._plans = suite, sources, plans
        self._passed_through: dict[Point, float] = {}
        """Maps a start point to the last test index that a control passed, or inf if all passed."""
        self._failed_points: set[Point] = set()
        self._canary_ran: dict[Point, bool] = {}
        self.flaky: set[str] = set()
        """The tests that have both passed and failed on the same code."""

    def is_sound(self, walk: Walk, point: Point) -> bool:
        """Whether a canary runs and a control passes from "import", "start" or "process"."""
        return self.may_be_sound(walk, point) and self._control_passes(walk, point)

    def may_be_sound(self, walk: Walk, point: Point) -> bool:
        """Like `is_sound`, but defer the control: pass the trial's result to `trusts` later."""
        if point == "process":
            return self._control_passes(walk, point)
        if point not in self._canary_ran:
            self._canary_ran[point] = self._canary_runs(walk, point)
        return self._canary_ran[point] and point not in self._failed_points

    def trusts(self, walk: Walk, point: Point, result: Result) -> bool:
        """Whether to believe a whole run's `result`: its killer must pass in a control."""
        if not result.verdict.caught:
            return True
        if result.index < 0:
            return self._control_passes(walk, point, 0)
        # A mutant may add or remove tests, and then the index means nothing in a control.
        is_in_place = self._suite.names[result.index : result.index + 1] == [result.test]
        return self._control_passes(walk, point, result.index if is_in_place else math.inf)

    def _control_passes(self, walk: Walk, point: Point, through: float = math.inf) -> bool:
        """Whether the unmutated tests pass from `point`, at least up to the index `through`."""
        if point in self._failed_points:
            return False
        if self._passed_through.get(point, -1) >= through:
            return True
        last = None
        if point == "process":
            self.require_passing(walk, point)
        else:
            last = self._suite.well_after(through)
            if not passed(self._control(walk, point, last)):
                self._failed_points.add(point)
                return False
        known = self._passed_through.get(point, -1)
        self._passed_through[point] = math.inf if last is None else max(known, last)
        return True

    def swaps_work(self, walk: Walk) -> bool:
        """Whether the tests really run code that is hot-swapped into a live function."""
        swapped = (plan for plan in self._plans if plan.point is not None)
        first = min(swapped, key=lambda plan: plan.point or 0)
        canaries = [c for c in self._canaries(first.path) if c.point is not None]
        for canary in sorted(canaries, key=lambda c: c.point or 0)[:_CANARY_ATTEMPTS]:
            result = walk.trial(canary.point or 0, [canary], keep_going=True)
            if result is not None:
                return result.canary_ran
        return True

    def require_passing(self, walk: Walk, point: Point) -> None:
        """Run a control now, and raise an error unless it passes."""
        if (control := self._control(walk, point)) is None:
            raise HarnessError(f"the tests could not be run again: {walk.error}")
        if control.verdict is not Verdict.SURVIVED:
            raise FlakyError(control.test, control.reason or control.verdict)

    def _control(self, walk: Walk, point: Point, last: int | None = None) -> Result | None:
        """Run the unmutated tests, retrying a few times in case one is flaky."""
        failed = set()
        for _ in range(_CONTROL_ATTEMPTS):
            control = walk.trial(point, [], last=last)
            if control and failed_on_full_disk(control):
                raise full_disk_error()
            if control is None or control.verdict is not Verdict.KILLED:
                break
            failed.add(control.test)
        if passed(control):
            self.flaky.update(filter(None, failed))
        return control

    def _canary_runs(self, walk: Walk, point: Point) -> bool:
        paths = dict.fromkeys(plan.path for plan in self._plans)
        canary = next((c for path in paths for c in self._canaries(path, limit=1)), None)
        if canary is None:  # Acceptable if tracing shows that only subprocesses run the targets.
            return self._suite.was_traced
        result = walk.trial(point, [canary], keep_going=True)
        return result is not None and result.canary_ran

    def _canaries(self, path: str, limit: int | None = None) -> list[MutantPlan]:
        """Plan canaries: one inserted before each simple statement that the baseline ran."""
        source, ran = self._sources[path], self._suite.lines_run(path)
        text = Text(source)
        changes = [
            Mutant(f"canary:{node.lineno}", "canary", node.lineno, at, at, _CALL_CANARY)
            for node in ast.walk(parse(source))
            if isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.Raise | ast.Import)
            and node.lineno in ran
            and not source[text.line_start(node.lineno) : (at := text.start(node))].strip()
        ]
        return self._suite.plans(self._sources, {path: changes[:limit]})

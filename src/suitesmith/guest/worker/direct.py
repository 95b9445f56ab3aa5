"""Judging a self-contained suite's mutants in this process, on a fresh copy of everything."""

import contextlib
import copy
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from .. import budget
from . import forks
from .bare import bare_items, fails, parameters
from .forks import Channel
from .survey import Surveyor
from .target import Target, compile_quietly


class Replayer:
    """Made before any test runs, since a test may change its parameters."""

    def __init__(self, items: Sequence[Any], request: dict[str, Any], target: Target) -> None:
        self._request, self._target, self._items = request, target, items
        self._exhausted = False
        self._arguments: list[dict[str, Any]] | None = None
        if items and bare_items(items) == set(items):
            with contextlib.suppress(Exception):  # Such as a generator, which has no copy.
                self._arguments = copy.deepcopy([*map(parameters, items)])
            self._suite = compile_quietly(request["suite"], str(items[0].path))

    def judge(self, channel: Channel) -> None:
        """The unmutated code must pass this way before and after, or no verdict stands."""
        request, target = self._request, self._target
        if self._arguments is None:
            return
        budget.on_exhausted = lambda: setattr(self, "_exhausted", True)
        surveyor = Surveyor(target.path, request["tests"])
        surveyor.begin()
        control = self._verdict(target.original, None)
        trace = surveyor.end()
        if control != "survived" or trace["peeks"]:
            return
        channel.report("trace", trace)
        rounds = budget.rounds_allowed(trace["rounds"])
        for charge in request["charges"]:
            channel.report("begin", charge["id"])
            forks.limit_cpu(budget.seconds_allowed(trace["seconds"], request["timeout"]))
            verdict = self._verdict(target.changed(charge["change"]), rounds)
            channel.report("verdict", (charge["id"], verdict))
        if self._verdict(target.original, rounds) != "survived":
            channel.report("retract", None)

    def _verdict(self, source: str, rounds: int | None) -> str:
        self._exhausted = False
        budget.start(rounds or sys.maxsize)
        try:
            code = compile_quietly(budget.instrument(source), self._target.path)
            _afresh(self._request["module"], code)
            verdict = self._call_tests(_afresh(self._items[0].module.__name__, self._suite))
        except BaseException:
            verdict = "crashed"
        return "timed_out" if self._exhausted else verdict

    def _call_tests(self, suite: ModuleType) -> str:
        copies: dict[int, Any] = {}  # Tests that share a parameter share its copy.
        for item, arguments in zip(self._items, self._arguments or (), strict=True):
            owner = getattr(suite, item.cls.__name__)() if item.cls else suite
            test = getattr(owner, item.originalname)
            if fails(test, arguments and copy.deepcopy(arguments, copies)) or self._exhausted:
                return "killed"
        return "survived"


def _afresh(name: str, code: CodeType) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = code.co_filename
    exec(code, vars(module))
    return module

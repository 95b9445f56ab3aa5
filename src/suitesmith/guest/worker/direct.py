"""Running a self-contained suite's mutants without forking, by re-executing module and suite."""

import copy
import os
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from .. import budget
from . import forks
from .compiling import compile_quietly
from .forks import Channel
from .loading import STUB, edited
from .plain_calls import failure_of, need_no_pytest, parameters
from .scratch import overwrite
from .session import Session, describe
from .tracing import BaselineTracer

Arguments = list[dict[str, Any]]


def parameter_copies(items: Sequence[Any]) -> Arguments | None:
    """Deep-copy each test's parameters before it can change them. None if a test needs pytest."""
    try:
        return copy.deepcopy([*map(parameters, items)]) if need_no_pytest(items) else None
    except Exception:  # Some values, such as generators, can't be copied.
        return None


def judge_in_process(
    job: dict[str, Any], session: Session, arguments: Arguments, channel: Channel
) -> None:
    """Report each mutant's result, then retract them all if the unmutated code no longer passes."""
    [(path, source)] = job["sources"].items()
    replay = _Replay(job, session, arguments)
    overwrite(path, STUB)
    tracer = BaselineTracer([path], job["suite_path"])
    tracer.start()
    control = replay.result(source, None)
    trace = tracer.take()
    if control["verdict"] != "survived" or trace["peeks"]:
        return
    channel.report("trace", trace)
    rounds = budget.rounds_allowed(trace["rounds"])
    for index, edit in enumerate(job["edits"]):
        channel.report("begin", index)
        forks.limit_cpu(budget.seconds_allowed(trace["seconds"], job["timeout"]))
        channel.report("result", replay.result(edited(job["sources"], [edit])[path], rounds))
    if replay.result(source, rounds)["verdict"] != "survived":
        channel.report("retract", None)


class _Replay:
    """Executes a version of the module and then the suite, and calls the tests without pytest."""

    def __init__(self, job: dict[str, Any], session: Session, arguments: Arguments) -> None:
        self._module, self._session, self._arguments = job["module"], session, arguments
        self._items: list[Any] = session.items
        self._path = os.path.abspath(job["path"])
        self._suite = compile_quietly(job["suite"], str(self._items[0].path))
        self._exhausted = False
        budget.on_exhausted = lambda: setattr(self, "_exhausted", True)

    def result(self, source: str, rounds: int | None) -> dict[str, str]:
        self._exhausted = False
        budget.start(rounds or sys.maxsize)
        try:
            _new_module(self._module, compile_quietly(budget.instrument(source), self._path))
            result = self._call_tests(_new_module(self._items[0].module.__name__, self._suite))
        except BaseException as error:
            result = {"verdict": "crashed", "reason": describe(error)}
        return {"verdict": "timed_out"} if self._exhausted else result

    def _call_tests(self, suite: ModuleType) -> dict[str, str]:
        copies: dict[int, Any] = {}  # Tests that share a parameter share its copy.
        for item, arguments in zip(self._items, self._arguments, strict=True):
            owner = getattr(suite, item.cls.__name__)() if item.cls else suite
            test = getattr(owner, item.originalname)
            failure = failure_of(test, arguments and copy.deepcopy(arguments, copies))
            if failure or self._exhausted:
                return {"verdict": "killed", "test": self._session.name(item), "reason": failure}
        return {"verdict": "survived"}


def _new_module(name: str, code: CodeType) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = code.co_filename
    exec(code, vars(module))
    return module

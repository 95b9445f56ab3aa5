"""Running a self-contained suite's items in this process, on a fresh copy of everything."""

import copy
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from . import budget
from .bare import fails, parameters
from .target import compile_quietly


class Replayer:
    """For bare items alone."""

    def __init__(self, items: Sequence[Any], request: dict[str, Any], path: str) -> None:
        self._request, self._path = request, path
        self._suite_name = items[0].module.__name__
        self._suite = compile_quietly(request["suite"], str(items[0].path))
        self._calls = [
            (item.cls and item.cls.__qualname__, item.originalname, parameters(item), limit)
            for item, limit in zip(items, request["rounds"], strict=True)
        ]
        self._exhausted = False
        budget.on_exhausted = lambda: setattr(self, "_exhausted", True)

    def verdict(self, source: str) -> str:
        self._exhausted = False
        budget.start(self._request["import_rounds"] or sys.maxsize)
        try:
            _afresh(self._request["module"], compile_quietly(budget.instrument(source), self._path))
            verdict = self._call_tests(_afresh(self._suite_name, self._suite))
        except BaseException:
            verdict = "crashed"
        return "timed_out" if self._exhausted else verdict

    def _call_tests(self, suite: ModuleType) -> str:
        copies: dict[int, Any] = {}  # Tests that share a parameter share its copy.
        for owner, name, arguments, limit in self._calls:
            budget.start(limit or sys.maxsize)
            test = getattr(getattr(suite, owner)() if owner else suite, name)
            if fails(test, arguments and copy.deepcopy(arguments, copies)) or self._exhausted:
                return "killed"
        return "survived"


def _afresh(name: str, code: CodeType) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = code.co_filename
    exec(code, vars(module))
    return module

"""Running a self-contained suite's items in this process, on a fresh copy of everything."""

import copy
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

import pytest

from . import budget
from .target import compile_quietly


def are_plain(items: Sequence[pytest.Item]) -> bool:
    """Whether running each item comes to no more than calling its function with its parameters."""
    return all(
        type(item) is pytest.Function
        and all(_is_plain_table(mark) for mark in item.iter_markers())
        and set(item.fixturenames) == set(_parameters(item))
        and sum(isinstance(node, pytest.Class) for node in item.listchain()) <= 1
        for item in items
    )


def _is_plain_table(mark: pytest.Mark) -> bool:
    return mark.name == "parametrize" and len(mark.args) <= 2 and not mark.kwargs.get("indirect")


def _parameters(item: pytest.Item) -> dict[str, Any]:
    return dict(item.callspec.params) if hasattr(item, "callspec") else {}


class Replayer:
    def __init__(self, items: Sequence[Any], request: dict[str, Any], path: str) -> None:
        self._request, self._path = request, path
        self._suite_name = items[0].module.__name__
        self._suite = compile_quietly(request["suite"], str(items[0].path))
        self._calls = [
            (item.cls and item.cls.__name__, item.originalname, _parameters(item), limit)
            for item, limit in zip(items, request["rounds"], strict=True)
        ]
        self._exhausted = False
        budget.on_exhausted = lambda: setattr(self, "_exhausted", True)

    def verdict(self, source: str) -> str:
        self._exhausted = False
        budget.start(self._request["import_rounds"] or sys.maxsize)
        stage = "crashed"
        try:
            _afresh(self._request["module"], compile_quietly(budget.instrument(source), self._path))
            suite = _afresh(self._suite_name, self._suite)
            stage = "killed"
            self._call_tests(suite)
        except BaseException:
            return "timed_out" if self._exhausted else stage
        return "timed_out" if self._exhausted else "survived"

    def _call_tests(self, suite: ModuleType) -> None:
        copies: dict[int, Any] = {}  # Tests that share a parameter share its copy.
        for owner, name, parameters, limit in self._calls:
            budget.start(limit or sys.maxsize)
            test = getattr(getattr(suite, owner)() if owner else suite, name)
            try:
                test(**copy.deepcopy(parameters, copies))
            except (pytest.skip.Exception, pytest.xfail.Exception):
                continue


def _afresh(name: str, code: CodeType) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = code.co_filename
    exec(code, vars(module))
    return module

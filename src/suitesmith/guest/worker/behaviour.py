"""Extra tracing of the baseline for `--since`, so that two revisions' tests can be compared."""

import hashlib
import os
import re
from collections.abc import Generator
from types import FrameType
from typing import Any

import pytest

from .lines import LineCounter

Place = tuple[str, int]
"""A project file's path and a line number."""


class Behaviour:
    """A pytest plugin that records calls, reads of changed files, and shared fixtures' coverage."""

    def __init__(self, watch: dict[str, Any], counter: LineCounter) -> None:
        """`watch["code"]` lists the project's Python files, `watch["data"]` changed data files."""
        self._code = {os.path.realpath(path): path for path in watch["code"]}
        self._data = {os.path.realpath(path): path for path in watch["data"]}
        self._paths: dict[str, str | None] = {}
        self._calls: set[tuple[Place, Place]] = set()
        self._opened: list[Place] = []
        self._fixtures: dict[str, tuple[set[Place], list[Place]]] = {}
        self._counter = counter
        if watch["calls"]:
            counter.on_call = self._note_call

    def path_of(self, file: str) -> str | None:
        if file not in self._paths:
            self._paths[file] = self._code.get(os.path.realpath(file))
        return self._paths[file]

    def _note_call(self, frame: FrameType) -> None:
        """Record which line of the project led to this call, through any library in between."""
        code, caller = frame.f_code, frame.f_back
        if code.co_name != "<module>" and (path := self.path_of(code.co_filename)):
            while caller and not self.path_of(caller.f_code.co_filename):
                caller = caller.f_back
            if caller:
                self._calls.add((self._place(caller), (path, code.co_firstlineno)))

    def note_open(self, file: object, frame: FrameType | None) -> None:
        """If `file` is a changed data file, record it and the project's lines on the call stack."""
        name = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else "\0"
        if self._data and "\0" not in name and (path := self._data.get(os.path.realpath(name))):
            self._opened.append((path, 0))
            while frame:
                if self.path_of(frame.f_code.co_filename):
                    self._opened.append(self._place(frame))
                    if frame.f_code.co_name == "<module>":
                        break
                frame = frame.f_back

    def _place(self, frame: FrameType) -> Place:
        return str(self.path_of(frame.f_code.co_filename)), frame.f_lineno or 0

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, Any]:
        if fixturedef.scope == "function":
            return (yield)
        before, opened = self._counter.so_far(), len(self._opened)
        try:
            return (yield)
        finally:
            ran = {at for at, count in self._counter.so_far().items() if count != before.get(at)}
            self._fixtures[fixturedef.argname] = ran, self._opened[opened:]

    def take(self, lines: dict[str, list[int]], item: pytest.Item | None) -> dict[str, Any]:
        """Return a trace's extra fields. A fixture's set-up is credited to each test using it."""
        calls, opened, self._calls, self._opened = self._calls, self._opened, set(), []
        merged = {path: set(numbers) for path, numbers in lines.items()}
        for name in self._fixtures.keys() & set(getattr(item, "fixturenames", ())):
            ran, read = self._fixtures[name]
            opened += read
            for path, line in ran:
                merged.setdefault(path, set()).add(line)
        sources = " ".join(example.source for example in _examples(item))
        return {
            "lines": {path: sorted(numbers - {0}) for path, numbers in merged.items()},
            "calls": list(calls),
            "opened": list(set(opened)),
            "doctest_names": sorted(set(re.findall(r"\w+", sources))),
        }


def tests_to_trace(
    items: list[pytest.Item], watch: dict[str, Any] | None
) -> tuple[list[pytest.Item], dict[str, list[str]]]:
    """Return the tests to trace, and every test's digests (see `_inputs`).

    A test is left out if its digests start with those listed for it in `watch["unchanged"]`.
    """
    if watch is None:
        return items, {}
    inputs, unchanged = {item.nodeid: _inputs(item) for item in items}, watch.get("unchanged", {})
    same = {
        name for name, known in unchanged.items() if inputs.get(name, [])[: len(known)] == known
    }
    return [item for item in items if item.nodeid not in same], inputs


def _inputs(item: pytest.Item) -> list[str]:
    """Return two digests of a test: one of its configuration, and one of its parameters.

    The first covers its marks, fixtures and doctest examples, and the settings that can fail it.
    """
    config, examples = item.config, _examples(item)
    filters = [*config.getini("filterwarnings"), *(config.option.pythonwarnings or ())]
    setting = [
        [mark for mark in item.iter_markers() if mark.name != "parametrize"],
        sorted(getattr(item, "fixturenames", ())),
        [(example.source, example.want, example.options) for example in examples],
        config.getini("doctest_optionflags") if examples else None,
        filters if any(entry.startswith("error") for entry in filters) else None,
        config.getini("xfail_strict") if item.get_closest_marker("xfail") else None,
    ]
    return [_digest(setting), _digest(getattr(getattr(item, "callspec", None), "params", None))]


def _digest(value: object) -> str:
    try:
        text = re.sub(r" at 0x[0-9a-f]+", "", repr(value)).replace(os.getcwd(), "")
    except (Exception, pytest.fail.Exception):
        return os.urandom(8).hex()  # Unknown inputs count as changed.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _examples(item: pytest.Item | None) -> list[Any]:
    return list(getattr(getattr(item, "dtest", None), "examples", ()))

"""A pytest plugin for `check`: which lines each test runs, what source it calls, and why it fails.

It emits a test's name as the test begins, and a dictionary (`check.observing.SeenCase`) as it ends.
"""

import faulthandler
import os
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any

import pytest

from ..worker.session import describe

_MAX_VALUE = 4000
_COLLECTION_TIMEOUT_FACTOR = 5
"""Collection's time limit, as a multiple of one test's."""


def plugin(payload: dict[str, Any], emit: Callable[[object], None]) -> object:
    """`payload` lists the project's `sources`, and the `seconds` after which a test has hung."""
    faulthandler.dump_traceback_later(
        _COLLECTION_TIMEOUT_FACTOR * payload["seconds"], file=2, exit=True
    )
    return _ObserverPlugin(set(payload["sources"]), payload["seconds"], emit)


class _TestLineTracer:
    """Records each line that test code runs, but only the function calls in the code under test."""

    def __init__(self, sources: set[str]) -> None:
        self.sources, self._root = sources, os.getcwd() + os.sep
        self._paths: dict[str, str | None] = {}
        self.clear()

    def clear(self) -> None:
        self.lines: defaultdict[str, set[int]] = defaultdict(set)
        self.calling: defaultdict[str, set[int]] = defaultdict(set)
        self.functions: defaultdict[str, set[int]] = defaultdict(set)
        self.entered: set[str] = set()
        self._line: tuple[str, int] | None = None

    def path_of(self, filename: str) -> str | None:
        """`filename` relative to the project's root, or None for a file outside it."""
        if filename not in self._paths:
            is_ours = filename.startswith(self._root) and filename.endswith(".py")
            self._paths[filename] = filename.removeprefix(self._root) if is_ours else None
        return self._paths[filename]

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if (path := self.path_of(frame.f_code.co_filename)) is None:
            return None
        if path not in self.sources:
            return self._on_line
        self.functions[path].add(frame.f_code.co_firstlineno)
        caller = frame.f_back and self.path_of(frame.f_back.f_code.co_filename)
        if line := self._line:  # This is the first source call since that test line began.
            self.calling[line[0]].add(line[1])
        if line or (caller and caller not in self.sources):
            self.entered.add(path)
        self._line = None
        return None

    def _on_line(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and frame.f_lineno:
            self._line = path, line = str(self._paths[frame.f_code.co_filename]), frame.f_lineno
            self.lines[path].add(line)
        return self._on_line


class _ObserverPlugin:
    def __init__(self, sources: set[str], seconds: float, emit: Callable[[object], None]) -> None:
        self._tracer, self._seconds, self._emit = _TestLineTracer(sources), seconds, emit
        self._seen: dict[str, Any] = {}
        self._compared: tuple[str, str] | None = None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        tests = (item for item in session.items if isinstance(item, pytest.Function))
        self._tracer.sources -= {self._tracer.path_of(str(item.path)) for item in tests}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self._emit(item.nodeid)
        tracer, (path, line, _) = self._tracer, item.location
        self._seen = {"name": item.nodeid, "path": path, "line": (line or 0) + 1}
        tracer.clear()
        faulthandler.dump_traceback_later(self._seconds, file=2, exit=True)
        threading.settrace(tracer.on_call)
        sys.settrace(tracer.on_call)
        try:
            return (yield)
        finally:
            traced = sys.gettrace() == tracer.on_call and isinstance(item, pytest.Function)
            sys.settrace(None)
            faulthandler.cancel_dump_traceback_later()
            functions = _listed(tracer.functions)
            self._emit(self._seen | {"traced": traced, "functions": functions})

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        tracer = self._tracer
        for recorded in tracer.lines, tracer.calling, tracer.entered:
            recorded.clear()  # Forget what the fixtures ran.
        self._compared = None
        try:
            return (yield)
        finally:
            self._seen |= {"lines": _listed(tracer.lines), "calling": _listed(tracer.calling)}
            self._seen["entered"] = sorted(tracer.entered)

    @pytest.hookimpl(tryfirst=True)
    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._compared = (_shown(left), _shown(right)) if op in ("==", "is") else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if hasattr(report, "wasxfail"):
            self._seen["xfail"] = str(report.wasxfail)
        if call.excinfo and "error" not in self._seen and (report.failed or "xfail" in self._seen):
            self._seen["error"] = self._error(item, call.excinfo)
        return report

    def _error(self, item: pytest.Item, caught: pytest.ExceptionInfo[Any]) -> dict[str, object]:
        frames = list(traceback.walk_tb(caught.tb))
        places = [(self._tracer.path_of(frame.f_code.co_filename), n) for frame, n in frames]
        in_source = [f"{path}:{n}" for path, n in places if path in self._tracer.sources]
        in_test = [n for frame, n in frames if frame.f_code.co_filename == str(item.path)]
        compared = self._compared if caught.type is AssertionError else None
        for frame, _ in frames:
            if frame.f_code.co_name == "assertEqual" and {"first", "second"} <= {*frame.f_locals}:
                compared = _shown(frame.f_locals["first"]), _shown(frame.f_locals["second"])
        return {
            "message": describe(caught.value),
            "line": in_test[-1] if in_test else None,
            "raised_at": in_source[-1] if in_source else None,
            "compared": compared,
        }


def _listed(lines: dict[str, set[int]]) -> dict[str, list[int]]:
    return {path: sorted(found) for path, found in list(lines.items())}


def _shown(value: object) -> str:
    try:
        return repr(value)[:_MAX_VALUE]
    except Exception:
        return f"<{type(value).__name__}>"

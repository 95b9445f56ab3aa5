"""A pytest plugin that reports what each statement of an instrumented suite did.

A failing statement is noted and the test goes on, so that one run observes the whole suite.
"""

import builtins
import contextlib
import math
import os
import signal
import sys
import traceback
import types
import unittest
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pytest

from .. import peeking
from ..raising import is_on_purpose, is_raised_by
from ..values.forms.base import Unwritable
from ..values.writing import exception_name, expect, literal

STALL_SECONDS = 2.0
"""The CPU time limit for one statement of a test. The wall-clock limit is twice this."""
_LATER_STALL_SECONDS = 0.5
"""The CPU limit after a first stall: a reply that hangs once often hangs in every test."""
_MAX_REPORTS = 300
"""The most reports for one statement, since a loop could run it endlessly."""
_NOT_BEHAVIOUR = (
    NameError,
    ImportError,
    MemoryError,
    RecursionError,
    PermissionError,
    ConnectionError,
)
"""Exceptions that point to a broken module or the sandbox, and are never recorded as expected."""
_NOTHING: Any = object()


class _Stalled(BaseException):
    reported = False


def plugin(payload: dict[str, str], emit: Callable[[object], None]) -> object:
    """`payload` has the `path` of the module under test, relative to its project."""
    recorder = StatementRecorder(payload["path"], emit)
    builtins.__recorder__ = recorder  # type: ignore[attr-defined]
    return _RecorderHooks(recorder)


class _RecorderHooks:
    def __init__(self, recorder: "StatementRecorder") -> None:
        self._recorder = recorder

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "recorded_row: a case's place in its table")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        rows = dict(mark.args for mark in item.iter_markers("recorded_row"))
        self._recorder.start_case(item.nodeid.partition("::")[2], rows)


class StatementRecorder:
    """Records what each statement does. The instrumented suite calls it as `__recorder__`."""

    def __init__(self, path: str, emit: Callable[[object], None]) -> None:
        self.failed = False
        """Whether the last step failed."""
        self._path = os.path.abspath(path)
        self._root = os.path.join(os.getcwd(), "")
        self._emit = emit
        self._case = ""
        self._rows: dict[int, int] = {}
        self._steps: list[int] = []
        self._reports: dict[int, list[object]] = {}
        self._limit = STALL_SECONDS
        self._globals: dict[str, Any] = {}
        self._outcome: dict[str, object] | None = None
        self._core: object = _NOTHING
        self._error: BaseException | None = None

    def start_case(self, name: str, rows: dict[int, int]) -> None:
        self._case, self._rows = name, rows
        self._emit({"event": "began", "case": name})

    def parameters(self, table: int, rows: Iterable[Any], unpacked: bool) -> list[object]:
        """Add a (table, row) marker to each `parametrize` row, for events to report."""
        marked: list[object] = []
        for index, row in enumerate(rows):
            if not isinstance(row, type(pytest.param())):
                row = pytest.param(*row) if unpacked else pytest.param(row)
            marks = [*row.marks, pytest.mark.recorded_row(table, index)]
            marked.append(row._replace(marks=marks))
        return marked

    def loop(self, table: int, rows: Iterable[object]) -> Iterator[object]:
        try:
            for index, row in enumerate(rows):
                self._rows[table] = index
                yield row
        finally:
            self._rows.pop(table, None)

    @contextlib.contextmanager
    def step(self, number: int) -> Iterator[None]:
        """Run one statement under a time limit, report its outcome, and swallow its error."""
        if number not in self._reports:
            if not self._reports:
                self._globals = sys._getframe(2).f_globals
                peeking.watch(self._path, self._globals["__file__"], self._peeked)
            self._reports[number] = []
            self._emit({"event": "began", "case": self._case, "step": number})
        timed = bool(self._case) and not self._steps
        self._steps.append(number)
        self._outcome, self._core = None, _NOTHING
        try:
            try:
                if timed:
                    _set_alarm(self._limit)
                try:
                    yield
                except (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest, _Stalled):
                    raise
                except BaseException as error:
                    self._outcome = self._escaped(error)
            finally:
                self._steps.pop()
                if timed:
                    _set_alarm(0)
        except _Stalled as stall:
            self._limit = _LATER_STALL_SECONDS
            if not stall.reported:
                stall.reported = True
                self._report(number, {"problem": "takes too long"})
            if not timed:
                raise
            self.failed = True
        else:
            self.failed = self._outcome is not None and "whole" not in self._outcome
            self._report(number, self._outcome or {})
        self._outcome, self._core = None, _NOTHING

    def core(self, value: object) -> object:
        """Save and return the inner result of a tested expression: `f(x)` in `f(x)[0]`."""
        self._core = value
        return value

    @contextlib.contextmanager
    def check(self, subject: object, partial: bool) -> Iterator[None]:
        """Wrap an assert: report `subject` if it fails, or the whole result if `partial`."""
        try:
            yield
        except Exception:
            self._outcome = self._returned(subject)
            return
        whole = subject if self._core is _NOTHING else self._core
        if partial and not isinstance(whole, Iterator | bool | None):
            self._outcome = {"whole": self._returned(whole).get("value")}

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Run a `raises` block's body and save its error, even if `raises(...)` is invalid."""
        self._error = None
        try:
            yield
        except _Stalled:
            raise
        except BaseException as error:
            self._error = error

    def replay(self) -> None:
        """Re-raise the error that `attempt` saved, inside the test's own `raises` block."""
        if self._error is not None:
            raise self._error

    @contextlib.contextmanager
    def check_raises(self) -> Iterator[None]:
        """Report the body's real exception or result, if the test's `raises` block fails."""
        try:
            yield
        except _Stalled:
            raise
        except BaseException:
            if self._error is not None:
                self._outcome = self._raised(self._error)
            elif self._core is _NOTHING:
                self._outcome = {"problem": "raises nothing"}
            else:
                self._outcome = self._returned(self._core)

    def caught(self, is_pytest: bool) -> object:
        """Build the `info` of `with raises(...) as info` from the exception really raised."""
        if self._error is None:
            return None
        if is_pytest:
            return pytest.ExceptionInfo.from_exception(self._error)
        return types.SimpleNamespace(exception=self._error)

    def _peeked(self) -> None:
        step = self._steps[-1] if self._steps and not self._case else None
        self._emit({"event": "peeked", "case": self._case, "step": step})

    def _report(self, number: int, outcome: dict[str, object]) -> None:
        event = {"event": "saw", "step": number, "rows": sorted(self._rows.items()), **outcome}
        reports = self._reports[number]
        if len(reports) < _MAX_REPORTS and event not in reports:
            reports.append(event)
            self._emit(event)

    def _escaped(self, error: BaseException) -> dict[str, object]:
        """Describe a step's exception, or report `f(x)` if the test's own `f(x)[0]` raised it."""
        outcome = self._raised(error)
        if "problem" in outcome and self._core is not _NOTHING:
            return self._returned(self._core) | {"of_core": True}
        return outcome

    def _returned(self, value: object) -> dict[str, object]:
        try:
            expectation = expect(value, self._globals)
        except Unwritable as reason:
            return {"problem": f"the value is {reason}"}
        except Exception as error:  # From a generator, which raises only when it is read.
            return self._raised(error) | {"lazily": True}
        finite = type(value) is int or (isinstance(value, float) and math.isfinite(value))
        number = literal(value).text if finite else None
        return {"value": expectation._asdict() | {"number": number}}

    def _raised(self, error: BaseException) -> dict[str, object]:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        ours = any(frame.f_code.co_filename == self._path for frame in frames)
        line = traceback.format_exception_only(error)[-1].strip()[:200]
        if not ours or isinstance(error, _NOT_BEHAVIOUR):
            return {"problem": line}
        if not is_on_purpose(error, self._is_own):
            return {"problem": f"raises by accident: {line}", "crashed": True}
        name = exception_name(error, self._globals)
        return {
            "error": {
                "name": name.text,
                "imports": name.imports,
                "message": self._own_message(error),
            }
        }

    def _is_own(self, frame: types.FrameType) -> bool:
        """Whether `frame` runs a file of the project, other than the suite."""
        file = frame.f_code.co_filename
        return file.startswith(self._root) and frame.f_globals is not self._globals

    def _own_message(self, error: BaseException) -> str | None:
        """The exception's message, if the project wrote it. Python's own vary between versions."""
        if not is_raised_by(error, self._is_own):
            return None
        try:
            literal(str(error))
        except Exception:
            return None
        return str(error)


def _set_alarm(seconds: float) -> None:
    def stall(*_: object) -> None:
        raise _Stalled

    signal.signal(signal.SIGPROF, stall)
    signal.signal(signal.SIGALRM, stall)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 2 * STALL_SECONDS if seconds else 0)

"""Watching the unmutated code: what each test runs, and what it leaves behind."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any

import pytest

from .. import peeking
from .forks import clock
from .state import State

_MAX_EVENTS = 300_000
"""Past this many lines in one test, whole functions count as run, so that tracing stays cheap."""
_SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork", "os.forkpty"}
_CHANGES_FILES = {"os.remove", "os.rename", "os.mkdir", "os.rmdir", "sqlite3.connect"}
_ROUTINE_READERS = ("importlib._boot", "_frozen_", "doctest", "traceback", "warnings", "_pytest")
_WATCHED = {"open", *_SPAWNS, *_CHANGES_FILES}

Tracer = Callable[[FrameType, str, Any], Any]


class Surveyor:
    """Records from `begin` to `end`: once over collection, then over each test."""

    def __init__(self, guarded: str | None, tests: list[str]) -> None:
        """`guarded` is the file that the suite must not peek at."""
        self._root = os.getcwd()
        self._guarded = guarded and (guarded, os.path.abspath(tests[0]))
        self._counts: dict[str, defaultdict[int, int]] = {}
        self._tracers: dict[str, Tracer | None] = {}
        self._shared_fixtures: set[str] = set()
        self._state: State | None = None
        self._events = 0
        self._listening = False
        self._watched = _WATCHED | peeking.EVENTS if guarded else _WATCHED
        self._tracer = self._on_call
        sys.addaudithook(self._on_audit)

    def begin(self, *, bare: bool = False) -> None:
        """Around a `bare` test pytest runs nothing of the project, so only the call is traced."""
        self._flags = {"unseen": False, "stateful": False, "peeks": False}
        self._opened: set[str] = set()
        self._events, self._began = 0, clock()
        threading.settrace(self._tracer)
        self._bare, self._displaced = bare, False
        if not bare:
            self._trace(True)

    def _trace(self, on: bool) -> None:
        self._listening = False
        self._displaced |= not on and sys.gettrace() is not self._tracer
        sys.settrace(self._tracer if on else None)
        self._listening = on

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pyfunc_call(self) -> Generator[None, object, object]:
        if not self._bare:
            return (yield)
        self._trace(True)
        try:
            return (yield)
        finally:
            self._trace(False)

    def end(self) -> dict[str, Any]:
        if not self._bare:
            self._trace(False)
        seconds, flags, displaced = clock() - self._began, self._flags, self._displaced
        flags["unseen"] |= displaced
        counts = {path: dict(lines) for path, lines in list(self._counts.items()) if lines}
        for lines in self._counts.values():
            lines.clear()
        most = max((max(lines.values()) for lines in counts.values()), default=0)
        return {
            "lines": {path: [line for line in lines if line] for path, lines in counts.items()},
            "opened": sorted(self._opened),
            "rounds": None if self._events > _MAX_EVENTS or displaced else most,
            "seconds": seconds,
            **flags,
        }

    def left_state(self, item: pytest.Item | None) -> bool:
        """Whether a later test could read something that `item`, or collection, left behind."""
        if self._state is None or self._state.changed():
            self._state = State(self._root)
            return True
        # A shared fixture may hold state that we can't see into, such as a database, and a thread
        # may do a later test's work.
        shares = not self._shared_fixtures.isdisjoint(getattr(item, "fixturenames", ()))
        return self._flags["stateful"] or shares or threading.active_count() > 1

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, object, object]:
        before = self._events
        value = yield
        ran_our_code = self._events > before
        if fixturedef.scope != "function" and ran_our_code:
            self._flags["stateful"] = True
            if not isinstance(value, str | bytes | int | float | None):
                self._shared_fixtures.add(fixturedef.argname)
        return value

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Tracer | None:
        file = frame.f_code.co_filename
        try:
            tracer = self._tracers[file]
        except KeyError:
            tracer = self._tracers[file] = self._tracer_for(file)
        if tracer is None or self._events <= _MAX_EVENTS:
            return tracer
        tracer(frame, "line", None)
        return None

    def _tracer_for(self, file: str) -> Tracer | None:
        if file.endswith(("multiprocessing/popen_spawn_posix.py", "multiprocessing/forkserver.py")):
            return self._on_spawn  # These start processes without an audit event.
        if (path := self._relative(file)) is None:
            return None
        counts = self._counts.setdefault(path, defaultdict(int))
        whole: dict[object, float] = {}

        def on_line(frame: FrameType, event: str, argument: Any) -> Tracer | None:
            if self._events > _MAX_EVENTS:
                frame.f_trace_lines = False
                if whole.get(code := frame.f_code) != self._began:
                    whole[code] = self._began
                    counts.update({line: 1 for _, _, line in code.co_lines() if line})
                return None
            if event == "line":
                self._events += 1
                counts[frame.f_lineno] += 1
            return on_line

        return on_line

    def _on_spawn(self, frame: FrameType, event: str, argument: Any) -> None:
        self._flags["unseen"] |= frame.f_code.co_name != "<module>"

    def _relative(self, file: str) -> str | None:
        if file.startswith("<"):
            return None
        path = os.path.normpath(file if file.startswith("/") else f"{self._root}/{file}")
        return path[len(self._root) + 1 :] if path.startswith(self._root + "/") else None

    def _on_audit(self, event: str, arguments: Any) -> None:
        if not self._listening or event not in self._watched:
            return
        self._listening = False  # Looking at a frame is an event too.
        try:
            if event in _WATCHED:
                self._on_effect(event, arguments, sys._getframe(1))
            elif self._guarded:
                caller = sys._getframe(1)
                self._flags["peeks"] |= peeking.is_peek(event, arguments, caller, *self._guarded)
        finally:
            self._listening = True

    def _on_effect(self, event: str, arguments: Any, caller: FrameType) -> None:
        if event in _SPAWNS:
            self._flags["unseen"] |= _could_run_our_code(caller)
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike):
            return
        file = os.fsdecode(arguments[0])
        if event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR):
            temporary = "/pytest-of-" in file or file in (":memory:", os.devnull)
            self._flags["stateful"] |= not temporary and not _is_tidying(caller)
        elif (path := self._relative(os.path.abspath(file))) and not _is_routine(path, caller):
            self._opened.add(path)


def _is_routine(path: str, caller: FrameType) -> bool:
    """Whether Python's source is being read just to import it, or to quote or number its lines."""
    frame: FrameType | None = caller
    while frame and frame.f_globals.get("__name__") in ("tokenize", "linecache", "inspect"):
        frame = frame.f_back
    reader = str(frame and frame.f_globals.get("__name__"))
    return path.endswith((".py", ".pyc")) and reader.startswith(_ROUTINE_READERS)


def _is_tidying(caller: FrameType) -> bool:
    return caller.f_globals.get("__name__") in ("tempfile", "shutil")


def _could_run_our_code(caller: FrameType) -> bool:
    """False for the tools that the standard library itself calls, as `platform` calls `uname`."""
    frame: FrameType | None = caller
    while frame and frame.f_globals.get("__name__") == "subprocess":
        frame = frame.f_back
    return not frame or frame.f_globals.get("__name__") not in ("platform", "ctypes.util", "uuid")

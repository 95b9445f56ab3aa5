"""Counting how often each line of the target files runs."""

import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

_SILENT_SPAWNERS = ("multiprocessing/popen_spawn_posix.py", "multiprocessing/forkserver.py")
"""Modules that start processes without raising an audit event."""
_MAX_EVENTS = 300_000
"""Stop counting after this many line events in one test, so that tracing stays cheap."""
_TOOL = 4
"""A `sys.monitoring` tool id that isn't reserved for debuggers, coverage or the like."""

Counts = defaultdict[int, int]
TraceFunction = Callable[[FrameType, str, Any], Any]


class LineCounter:
    """Counts line executions with `sys.settrace`, which slows every call in the process."""

    def __init__(
        self, target_at: Callable[[str], str | None], on_spawn: Callable[[], None]
    ) -> None:
        """`target_at` maps a file name to its target path or None. It is called once per file."""
        self._target_at, self._on_spawn = target_at, on_spawn
        self._counts: defaultdict[str, Counts] = defaultdict(lambda: defaultdict(int))
        self._events = 0
        self._marked_as_fully_run: set[int] = set()
        self._line_tracers: dict[str, TraceFunction | None] = {}
        self._call_tracer = self._on_call
        self.on_call: Callable[[FrameType], None] | None = None
        """A callback for each call of a function in a counted file, and each resumption."""

    def start(self) -> None:
        self._events = 0
        self._marked_as_fully_run.clear()
        self._attach()

    def so_far(self) -> dict[tuple[str, int], int]:
        """How often each line has run since `start`, by path and line."""
        files = list(self._counts.items())
        return {(path, line): n for path, lines in files for line, n in list(lines.items())}

    def take(self) -> dict[str, Any]:
        """Stop, and return the `lines`, `rounds` and `untraced` fields of a `BaselineTrace`."""
        was_replaced = not self._detach()
        counts = {path: dict(lines) for path, lines in list(self._counts.items()) if lines}
        for path in counts:
            self._counts[path].clear()
        most = max((max(lines.values()) for lines in counts.values()), default=0)
        return {
            "lines": {path: [line for line in lines if line] for path, lines in counts.items()},
            "rounds": None if self._events > _MAX_EVENTS or was_replaced else most,
            "untraced": was_replaced,
        }

    def _attach(self) -> None:
        threading.settrace(self._call_tracer)
        sys.settrace(self._call_tracer)

    def _detach(self) -> bool:
        """Stop tracing. Returns False if another trace function had replaced ours."""
        was_attached = sys.gettrace() is self._call_tracer
        sys.settrace(None)
        return was_attached

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
        file = frame.f_code.co_filename
        try:
            tracer = self._line_tracers[file]
        except KeyError:
            tracer = self._line_tracers[file] = self._line_tracer(file)
        if tracer and self.on_call:
            self.on_call(frame)
        return tracer and tracer(frame, "call", None)

    def _line_tracer(self, file: str) -> TraceFunction | None:
        if file.endswith(_SILENT_SPAWNERS):
            return lambda frame, *_: self._in_spawner(frame.f_code)
        if (path := self._target_at(file)) is None:
            return None
        counts = self._counts[path]

        def on_line(frame: FrameType, event: str, argument: Any) -> TraceFunction | None:
            if self._events > _MAX_EVENTS:  # Stop counting: mark the whole function as run.
                frame.f_trace_lines = False
                if id(code := frame.f_code) not in self._marked_as_fully_run:
                    self._marked_as_fully_run.add(id(code))
                    counts.update({line: 1 for _, _, line in code.co_lines() if line})
                return None
            if event == "line":
                self._events += 1
                counts[frame.f_lineno] += 1
            return on_line

        return on_line

    def _in_spawner(self, code: CodeType) -> None:
        if code.co_name != "<module>":
            self._on_spawn()


class LineMonitor(LineCounter):
    """Counts line executions with `sys.monitoring` (3.12+), which doesn't slow other files."""

    def __init__(
        self, target_at: Callable[[str], str | None], on_spawn: Callable[[], None]
    ) -> None:
        super().__init__(target_at, on_spawn)
        self._by_file: dict[str, Counts | None] = {}
        self._monitoring = monitoring = vars(sys)["monitoring"]
        events = monitoring.events
        monitoring.use_tool_id(_TOOL, "suitesmith")
        monitoring.register_callback(_TOOL, events.PY_START, self._on_start)
        monitoring.register_callback(_TOOL, events.PY_RESUME, self._on_start)
        monitoring.register_callback(_TOOL, events.LINE, self._on_line)
        monitoring.register_callback(_TOOL, events.JUMP, self._on_jump)
        self._is_on = False

    def _attach(self) -> None:
        if not self._is_on:  # Only once, so that `_detach` sees if a test has turned it off.
            self._is_on = True
            self._monitoring.set_events(_TOOL, self._monitoring.events.PY_START)

    def _detach(self) -> bool:
        if self._events > _MAX_EVENTS:
            self._monitoring.restart_events()
        return bool(self._monitoring.get_tool(_TOOL) and self._monitoring.get_events(_TOOL))

    def _on_start(self, code: CodeType, _: int) -> object:
        if (file := code.co_filename).endswith(_SILENT_SPAWNERS):
            self._in_spawner(code)
            return None
        if file not in self._by_file:
            path = self._target_at(file)
            self._by_file[file] = None if path is None else self._counts[path]
        if self._by_file[file] is None:
            return self._monitoring.DISABLE
        events = self._monitoring.events
        self._monitoring.set_local_events(_TOOL, code, events.LINE | events.JUMP | events.PY_RESUME)
        if self.on_call is None:
            return self._monitoring.DISABLE
        self.on_call(sys._getframe(1))
        return None

    def _on_line(self, code: CodeType, line: int) -> object:
        self._by_file[code.co_filename][line] += 1  # type: ignore[index]
        self._events += 1
        return self._monitoring.DISABLE if self._events > _MAX_EVENTS else None

    def _on_jump(self, code: CodeType, source: int, destination: int) -> object:
        """Count backward jumps as line 0, since a one-line loop repeats without line events."""
        return self._on_line(code, 0) if destination < source else self._monitoring.DISABLE

"""Watching the baseline: which lines of the target files each test runs, and what else it does."""

import linecache
import os
import resource
import sys
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

import pytest

from .. import peeking
from .behaviour import Behaviour
from .forkability import Forkability
from .forks import clock
from .lines import LineCounter, LineMonitor
from .session import uses_hypothesis
from .spawns import SPAWNS, could_run_our_code, first_module

_WATCHED = SPAWNS | {"open", "mmap.__new__"}
_WAITING_SECONDS = 0.02
_OUR_FOLDER = os.path.dirname(__file__)
_SOURCE_QUOTING_MODULES = ("doctest", "warnings", "_py_warnings", "_pytest")
"""Modules whose reads of source during collection don't count: they only quote its lines."""
_CONSTANTS_READER = "hypothesis.internal.constants_ast"
"""Hypothesis reads all of a project's source for values to try. That doesn't count as a read."""


class TargetFiles:
    """The targets: the files that mutants change."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.absolute = {path: os.path.abspath(path) for path in paths}
        self._by_real_path = {os.path.realpath(path): path for path in self.absolute}

    def find(self, file: object) -> str | None:
        """Return the project path of `file` (an argument of `open`), if it is a target."""
        name = os.fsdecode(file) if isinstance(file, str | bytes | os.PathLike) else ""
        if name.endswith(".py") and "\0" not in name:
            return self._by_real_path.get(os.path.realpath(name))
        return None


class BaselineTracer:
    """Records a trace between each `start` and `take`: of collection, then of each test."""

    def __init__(
        self, targets: Iterable[str], graded_suite: str | None, watch: dict[str, Any] | None = None
    ) -> None:
        """With `watch`, trace the whole project, and record calls and data files too."""
        self._targets = TargetFiles(targets)
        self._suite = graded_suite and os.path.abspath(graded_suite)
        self._watched = _WATCHED | peeking.EVENTS if graded_suite else _WATCHED
        # Graded suites use `sys.settrace`, since a test that replaces it raises an audit event.
        counter = LineMonitor if hasattr(sys, "monitoring") and not graded_suite else LineCounter
        self._lines = counter(self._target_at, self._on_spawn)
        self._untraced = self._peeks = False
        self._listening, self._collecting = False, True
        self._filenames: set[str] = set()
        self.forkability = Forkability()
        self._behaviour = Behaviour(watch, self._lines) if watch else None
        self.plugins = [plugin for plugin in (self.forkability, self._behaviour) if plugin]
        self.on_first_import: Callable[[], None] = lambda: None
        sys.addaudithook(self._on_audit)

    def start(self) -> None:
        self._untraced = self._peeks = False
        self._read: set[str] = set()
        self._began, self._cpu = clock(), _cpu_seconds()
        self._lines.start()
        self._listening = True

    def take(self, item: pytest.Item | None = None) -> dict[str, Any]:
        """Stop, and return the trace since `start`. `item` is the test, or None for collection."""
        self._listening = self._collecting = False
        counted = self._lines.take()
        for filename in self._filenames:  # Force the next test that reads the source to open it.
            linecache.cache.pop(filename, None)
        return {
            "peeks": self._peeks,
            **counted,
            **(self._behaviour.take(counted["lines"], item) if self._behaviour else {}),
            "read": sorted(self._read),
            "untraced": self._untraced or counted["untraced"],
            "seconds": max(clock() - self._began, _cpu_seconds() - self._cpu),
            "waits": clock() - self._began - (_cpu_seconds() - self._cpu) > _WAITING_SECONDS,
            "draws_inputs": item is not None and uses_hypothesis(item),
            "forkable_after": self.forkability.open_files() is not None,
        }

    def _target_at(self, file: str) -> str | None:
        if (path := self._targets.find(file)) is not None:
            if not self._filenames:
                self.on_first_import()
            self._filenames.add(file)
        elif self._behaviour:
            return self._behaviour.path_of(file)
        return path

    def _on_spawn(self) -> None:
        self._untraced = True

    def _on_audit(self, event: str, arguments: Any) -> None:
        if not self._listening or event not in self._watched:
            return
        self._listening = False  # Inspecting a frame raises an audit event too.
        try:
            caller = sys._getframe(1)
            if os.path.dirname(caller.f_code.co_filename) == _OUR_FOLDER:
                return
            if self._suite and event in peeking.EVENTS:
                [target] = self._targets.absolute.values()
                self._peeks |= peeking.is_peek(event, arguments, caller, target, self._suite)
            if event in SPAWNS:
                self._untraced |= could_run_our_code(event, arguments, caller)
            elif event == "mmap.__new__":
                self.forkability.note_mapping()
            elif event == "open" and (path := self._targets.find(arguments[0])):
                reader = _reader(caller)
                quoted = self._collecting and reader.startswith(_SOURCE_QUOTING_MODULES)
                if not quoted and reader != _CONSTANTS_READER and not _is_import(caller):
                    self._read.add(path)
            elif event == "open" and self._behaviour:
                self._behaviour.note_open(arguments[0], caller)
        finally:
            self._listening = True


def _cpu_seconds() -> float:
    """The processor time of this process, and of the children that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _is_import(caller: FrameType) -> bool:
    return caller.f_back is not None and caller.f_back.f_code.co_qualname == "SourceLoader.get_code"


def _reader(caller: FrameType) -> str:
    """The module on whose behalf `caller` opens a file."""
    return first_module(caller, skipping=("tokenize", "linecache", "inspect", "pathlib"))

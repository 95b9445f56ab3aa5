"""A pytest plugin that reports what each test does to files outside its `tmp_path`."""

import contextlib
import hashlib
import os
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Generator, Iterator
from types import FrameType
from typing import Any, TypedDict

import pytest

from .. import accesses
from ..accesses import FILE_HELPERS, GUEST_PACKAGE, Access, PathSet, is_within
from ..worker.spawns import SPAWNS, could_run_our_code
from .intent import could_change_files
from .scrambling import scramble_on_open

_CACHES = {"__pycache__", ".pytest_cache", ".hypothesis"}
_READS_ONLY = re.compile(r"(?i)\s*(select|pragma|explain|begin|commit|rollback)")


class FootprintOptions(TypedDict, total=False):
    private: list[str]
    """The files and data folders that git ignores, relative to the project's root."""
    granted: list[str]
    """Paths outside the project that the user lets tests read."""
    without_private: bool
    """Delete the private files from the project's copy before the run."""
    made_up_private: bool
    """Scramble the contents of the private files."""
    changed_variables: list[str]
    """Environment variables to give a different value."""


class Footprint(TypedDict):
    """The file accesses of one test, or of collection. Paths are shortened, as in `~/notes`."""

    name: str
    changes: list[str]
    programs: list[str]
    reads: list[str]
    """The private or granted files that were read. Other reads are not recorded."""
    failure: str
    """A hash of the exception and compared values if the test's body failed; else empty."""


def plugin(options: FootprintOptions, emit: Callable[[object], None]) -> object:
    """Emit collection's `Footprint` with the test names, and then each test's `Footprint`."""
    private = options.get("private", [])
    if options.get("without_private"):
        for file in private:
            with contextlib.suppress(OSError):
                if os.path.isdir(file) and not os.path.islink(file):
                    shutil.rmtree(file)
                else:
                    os.unlink(file)
    if options.get("made_up_private"):
        scramble_on_open(private)
    for name in os.environ.keys() & options.get("changed_variables", []):
        os.environ[name] += "x"
    return FootprintRecorder(options, emit)


class FootprintRecorder:
    """Records the file accesses of each test's body, and of any code in the test file.

    Changes made by imports or by conftest.py are not recorded, but their reads are.
    """

    def __init__(self, options: FootprintOptions, emit: Callable[[object], None]) -> None:
        self._emit, self._root = emit, os.getcwd()
        self._labels = {self._root: "", os.path.expanduser("~"): "~/"}
        self._labels[os.path.realpath(tempfile.gettempdir())] = "$TMPDIR/"
        self._private = PathSet(options.get("private", []))
        self._granted = [os.path.realpath(path) for path in options.get("granted", [])]
        self._scratch_paths = ["/dev"]
        """The folders and files that a test is free to change."""
        self._temporary = ""
        """The folder that holds every `tmp_path`."""
        self._suite = ""
        self._footprint = _empty_footprint("")
        self._is_in_body = self._is_busy = False
        self._database = ""
        self._connections: list[tuple[Any, str]] | None = []
        """Connections that imports opened, with their database paths. None once tests begin."""
        accesses.watch(self._on_access)
        sys.addaudithook(self._on_event)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.Module):
            self._suite = str(collector.path)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        config: Any = session.config
        if hasattr(config, "_tmp_path_factory"):
            self._temporary = str(config._tmp_path_factory.getbasetemp())
            self._scratch_paths.append(self._temporary)
        with contextlib.suppress(ValueError):  # The logging plugin may be off.
            if log := config.getoption("log_file") or config.getini("log_file"):
                self._scratch_paths.append(os.path.abspath(log))
        for connection, path in self._connections or ():
            with contextlib.suppress(Exception):  # The connection may be closed.
                connection.set_trace_callback(lambda sql, path=path: self._on_sql(sql, path))
        self._connections = None
        self._emit([self._footprint, [_name(item) for item in session.items]])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self._footprint = _empty_footprint(_name(item))
        result = yield
        self._emit(self._footprint)
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        before, self._is_in_body = self._file_stamps(), True
        try:
            return (yield)
        except BaseException as error:
            self._note_failure(error)
            raise
        finally:
            self._is_in_body = False
            # Compare file stamps too: C code and already open files raise no audit event.
            changed = {path for path, _ in before.items() ^ self._file_stamps().items()}
            self._footprint["changes"] += map(self._display_path, sorted(changed))

    def pytest_assertrepr_compare(self, left: object, right: object) -> None:
        self._note_failure((left, right))  # pytest's own message truncates the values.

    def _note_failure(self, cause: object) -> None:
        with contextlib.suppress(Exception):
            text = re.sub(rf"0x\w+|id='\d+'|{re.escape(self._temporary)}", "", repr(cause))
            data = (self._footprint["failure"] + text).encode(errors="replace")
            self._footprint["failure"] = hashlib.sha256(data).hexdigest()

    def _on_event(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "sqlite3.connect":
            found = accesses.accesses_in(event, args, None)
            self._database = next((os.path.realpath(each.path) for each in found), "")
        elif event == "sqlite3.connect/handle" and self._connections is not None:
            if self._database and not self._is_scratch(self._database):
                self._connections.append((args[0], self._database))
        elif event in SPAWNS:
            frames = _stack()
            if self._is_caused_by_test(frames) and could_run_our_code(event, args, frames[0]):
                command = args[0] if args and isinstance(args[0], str) else "python"
                self._footprint["programs"].append(os.path.basename(command.partition(" ")[0]))

    def _on_sql(self, statement: str, path: str) -> None:
        if not _READS_ONLY.match(statement) and self._is_caused_by_test(_stack()):
            self._footprint["changes"].append(self._display_path(path))

    def _on_access(self, access: Access) -> None:
        if not self._is_busy:
            self._is_busy = True  # Recording an access makes more of them, so don't recurse.
            try:
                self._record_access(access)
            finally:
                self._is_busy = False

    def _record_access(self, access: Access) -> None:
        action, written = access.action, os.path.abspath(access.path)
        if action in ("read", "change") and written in self._private:
            self._footprint["reads"].append(self._display_path(written))
        if action == "make temporary":
            self._scratch_paths.append(os.path.realpath(written))
        elif self._is_caused_by_test(frames := _stack()):
            path = os.path.realpath(written)
            if self._is_scratch(path):
                return
            if action == "read" and any(is_within(path, each) for each in self._granted):
                self._footprint["reads"].append(path)
            if action == "change" or self._could_lead_to_change(action, written, frames):
                self._footprint["changes"].append(self._display_path(path))

    def _could_lead_to_change(self, action: str, path: str, frames: list[FrameType]) -> bool:
        """Whether project code that can change files lists a folder, or probes a missing file."""
        if action != "list" and path not in self._private and os.path.lexists(path):
            return False
        outer = (frame for frame in frames if _package(frame) not in FILE_HELPERS)
        is_project = is_within(next(outer).f_code.co_filename, self._root)
        return is_project and could_change_files(frames, self._root, self._suite)

    def _is_caused_by_test(self, frames: list[FrameType]) -> bool:
        """Whether `frames` run on behalf of the test file or a test, and not of an import."""
        for frame in frames:
            if frame.f_code.co_filename == self._suite:
                return True
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return False
        return self._is_in_body

    def _is_scratch(self, path: str) -> bool:
        is_cache = not _CACHES.isdisjoint(path.split("/"))
        return is_cache or any(is_within(path, each) for each in self._scratch_paths)

    def _display_path(self, path: str) -> str:
        for place, name in self._labels.items():
            if is_within(path, place):
                return name + os.path.relpath(path, place)
        return path

    def _file_stamps(self) -> dict[str, tuple[int, int]]:
        """The size and mtime of each file in the project, the home and the temporary folder."""
        self._is_busy = True
        try:
            return dict(entry for place in self._labels for entry in self._files_in(place))
        finally:
            self._is_busy = False

    def _files_in(self, folder: str) -> Iterator[tuple[str, tuple[int, int]]]:
        with contextlib.suppress(OSError):
            for entry in list(os.scandir(folder)):
                if entry.name in _CACHES or entry.path in self._scratch_paths:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from self._files_in(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    yield entry.path, (status.st_size, status.st_mtime_ns)


def _empty_footprint(name: str) -> Footprint:
    return Footprint(name=name, changes=[], programs=[], reads=[], failure="")


def _name(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[2]


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _stack() -> list[FrameType]:
    """The call stack, innermost first, without our own frames."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return [
        each for each in frames if not str(each.f_globals.get("__name__")).startswith(GUEST_PACKAGE)
    ]

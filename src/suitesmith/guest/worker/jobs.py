"""The jobs that a worker's fork runs: tests, mutant trials, or a call of a guest function."""

import importlib
import itertools
import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import pytest

from . import forks
from .behaviour import tests_to_trace
from .compiling import use_precompiled
from .direct import judge_in_process, parameter_copies
from .ending import report_ending
from .forks import Channel
from .loading import HiddenModule
from .new_process import already_imported, forget_imports
from .preload import ImportLog
from .scratch import Snapshot
from .session import Session
from .tracing import BaselineTracer
from .variables import UnsetVariables
from .walker import Walker

_PROGRESS_SECONDS = 0.25


def _load(module: str) -> Any:
    """Import a guest module by its name on the host, such as `suitesmith.guest.calls`."""
    return importlib.import_module(".." + module.partition(".guest.")[2], __package__)


def bounded_files(request: dict[str, Any]) -> list[str]:
    """List the files to import with loop limits: those that the job mutates on disk."""
    mutates_on_disk = request["kind"] == "walk" and request["suite"] is None
    return [*request["sources"]] if mutates_on_disk else []


class JobHandler:
    """Runs one job, with the method that is named after its kind: `_run`, `_trace` and so on."""

    def __init__(
        self, request: dict[str, Any], session: Session, disk: Snapshot, channel: Channel
    ) -> None:
        self._request, self._session, self._disk, self._channel = request, session, disk, channel
        session.one_file = request["suite"] is not None and not request.get("whole_names")
        session.tracebacks = request.get("tracebacks", False)
        session.left_out = set(request.get("left_out", ()))
        session.not_collected = set(request.get("not_collected", ()))

    def do(self, import_roots: list[str]) -> None:
        sys.path[:0] = import_roots
        os.environ["PYTHONPATH"] = os.pathsep.join(import_roots)
        sys.path_importer_cache.pop(os.getcwd(), None)
        if self._request["suite"] is not None and self._request["in_project"]:
            forget_imports(self._request["sources"], import_roots)
        self._compiled = use_precompiled(bounded_files(self._request))
        getattr(self, f"_{self._request['kind']}")()

    def _call(self) -> None:
        module, _, name = self._request["entry"].partition(":")
        entry = getattr(_load(module), name)
        try:
            entry(self._request["payload"], self._channel.emit)
        except BaseException:
            self._channel.report("error", traceback.format_exc()[-4000:])

    def _run(self) -> NoReturn:
        request, plugins = self._request, []
        if name := request.get("plugin"):
            plugins.append(_load(name).plugin(request["payload"], self._channel.emit))
        self._collect(plugins, self._run_tests)

    def _trace(self) -> NoReturn:
        """Run the baseline, with a trace of collection and of each test."""
        request, session, channel = self._request, self._session, self._channel
        tracer = BaselineTracer(request["sources"], request.get("suite_path"), request.get("watch"))
        imports = ImportLog()
        roots = os.environ["PYTHONPATH"].split(os.pathsep)
        imported_by_pytest = (
            [] if self._hide_module() else already_imported(request["sources"], roots)
        )

        def run_tests() -> None:
            collection = tracer.take()
            channel.report(
                "trace", collection | {"read": [*collection["read"], *imported_by_pytest]}
            )
            items, inputs = tests_to_trace(session.items, request.get("watch"))
            found = {"tests": len(items), "already_imported": imported_by_pytest, "inputs": inputs}
            channel.report("collected", imports.take() | found)
            shown = 0.0
            for item, following in itertools.zip_longest(items, items[1:]):
                if request.get("progress") and forks.clock() - shown > _PROGRESS_SECONDS:
                    channel.pause()
                    shown = forks.clock()
                tracer.start()
                case = session.run(item, following)
                channel.report("trace", tracer.take(item))
                channel.report("case", case)

        tracer.on_first_import = imports.start
        tracer.start()
        self._collect(tracer.plugins, run_tests)

    def _walk(self) -> NoReturn:
        Walker(self._request, self._session, self._channel, self._hide_module()).walk()

    def _direct(self) -> NoReturn:
        def judge() -> None:
            arguments = parameter_copies(self._session.items)
            if self._run_tests():
                self._channel.report("passed", None)
                if arguments:
                    judge_in_process(self._request, self._session, arguments, self._channel)

        self._collect([], judge)

    def _hide_module(self) -> HiddenModule | None:
        request = self._request
        if request["suite"] is None:
            return None
        [(path, source)] = request["sources"].items()
        hidden = HiddenModule(path, source, in_project=request["in_project"])
        hidden.install()
        return hidden

    def _collect(self, plugins: Sequence[object], then: Callable[[], object]) -> NoReturn:
        request, session, channel = self._request, self._session, self._channel
        is_baseline = request["in_project"] and request.get("baseline", request["kind"] == "trace")
        variables = UnsetVariables() if is_baseline and request["suite"] is None else None

        def collected() -> None:
            if request["in_project"]:
                channel.report("compiled", self._compiled)
            for error in session.errors:
                channel.report("error", error)
            if not session.errors:
                then()
            if variables:
                channel.report("variables", variables.by_test())
            if is_baseline and session.items and not session.errors:
                report_ending(session.items[0].session, channel)

        if variables:
            plugins = [*plugins, variables]
        session.collect(request["tests"], plugins, partial(channel.finish, collected))

    def _run_tests(self) -> bool:
        """Run and report every test. Returns whether none failed."""
        order, passed = self._request.get("order"), True
        items = self._session.items[::-1] if order == "reverse" else self._session.items
        disk = self._disk.retake() if order == "alone" else None
        for item, following in itertools.zip_longest(items, items[1:]):
            case = self._run_alone(item, disk) if disk else self._session.run(item, following)
            self._channel.report("case", case)
            passed &= case["outcome"] != "failed"
        return passed

    def _run_alone(self, item: pytest.Item, disk: Snapshot) -> dict[str, Any]:
        """Run one test in a fork of its own, and then undo its changes to files."""

        def work(channel: Channel) -> None:
            self._channel.adopt(channel).report("case", self._session.run(item, None))

        outcome = forks.in_fork(work, self._request["timeout"])
        disk.restore()
        if outcome.ending == "timed_out":
            forks.out_of_time()
        case = {"name": self._session.name(item), "outcome": "failed", "message": outcome.error}
        for kind, value in map(json.loads, outcome.frames):
            if kind == "case":
                case = value
            else:
                self._channel.report(kind, value)
        return case

"""What a worker's fork does: run tests, judge mutants, or call a probe."""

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
from .bare import bare_items
from .direct import Replayer
from .forks import Channel
from .judge import Judge
from .reimport import Reimporter
from .scratch import Snapshot
from .session import Session
from .survey import Surveyor
from .target import Target


def _load(module: str) -> Any:
    """A module of the guest, by the name that it has on the host."""
    return importlib.import_module(".." + module.partition(".guest.")[2], __package__)


class Job:
    def __init__(
        self, request: dict[str, Any], session: Session, disk: Snapshot, channel: Channel
    ) -> None:
        self._request, self._session, self._disk, self._channel = request, session, disk, channel
        self._target = Target(request["path"], request["source"])
        session.one_file = request["suite"] is not None and not request.get("whole_names")

    def do(self, import_roots: list[str]) -> None:
        sys.path[:0] = import_roots
        os.environ["PYTHONPATH"] = os.pathsep.join(import_roots)
        sys.path_importer_cache.pop(os.getcwd(), None)
        getattr(self, f"_{self._request['kind']}")()

    def _call(self) -> None:
        module, _, name = self._request["entry"].partition(":")
        entry = getattr(_load(module), name)
        try:
            entry(self._request["payload"], self._channel.emit)
        except BaseException:
            self._channel.report("error", traceback.format_exc()[-4000:])

    def _judge(self) -> NoReturn:
        self._target.install()

        def judge() -> None:
            Judge(self._request, self._session, self._target, self._disk, self._channel).sit()

        self._collect([], judge)

    def _direct(self) -> NoReturn:
        def judge() -> None:
            replayer = Replayer(self._session.items, self._request, self._target)
            if self._run_collected(None):
                self._channel.report("passed", None)
                replayer.judge(self._channel)

        forks.limit_cpu(self._request["timeout"])
        self._collect([], judge)

    def _reimport(self) -> NoReturn:
        request, session, channel = self._request, self._session, self._channel
        reimporter = Reimporter(request, session, self._target, self._disk, channel)
        self._target.install(before_import=reimporter.fork_here)
        if request["from_the_start"]:
            reimporter.fork_here()
        session.collect(
            request["tests"], [reimporter], partial(channel.finish, reimporter.collected)
        )

    def _run(self) -> NoReturn:
        request, plugins, surveyor = self._request, [], None
        if name := request.get("plugin"):
            module = _load(name)
            plugins.append(module.plugin(request["payload"], self._channel.emit))
        if request.get("survey"):
            graded = request["suite"] is not None
            surveyor = Surveyor(self._target.path if graded else None, request["tests"])
            plugins.append(surveyor)
            surveyor.begin()
        self._collect(plugins, partial(self._run_collected, surveyor))

    def _collect(self, plugins: Sequence[object], then: Callable[[], object]) -> NoReturn:
        def collected() -> None:
            for error in self._session.errors:
                self._channel.report("error", error)
            if not self._session.errors:
                then()

        finish = partial(self._channel.finish, collected)
        self._session.collect(self._request["tests"], plugins, finish)

    def _run_collected(self, surveyor: Surveyor | None) -> bool:
        """Run every test, and say whether all passed."""
        order, report = self._request.get("order"), self._channel.report
        items = self._session.items[:: -1 if order == "reverse" else 1]
        if surveyor:
            report("trace", surveyor.end() | {"stateful": surveyor.left_state(None)})
        passed, bare = True, bare_items(items) if surveyor else set()
        disk = self._disk.again() if order == "alone" else None
        for item, following in itertools.zip_longest(items, items[1:]):
            if surveyor:
                surveyor.begin(bare=item in bare)
            case = self._run_alone(item, disk) if disk else self._session.run(item, following)
            if surveyor:
                report("trace", surveyor.end() | {"stateful": surveyor.left_state(item)})
            report("case", case)
            passed &= case["outcome"] != "failed"
        return passed

    def _run_alone(self, item: pytest.Item, disk: Snapshot) -> dict[str, Any]:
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

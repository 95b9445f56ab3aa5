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

from . import budget, forks
from .forks import Channel
from .judge import Judge
from .scratch import Snapshot
from .session import Session
from .survey import Surveyor
from .target import Target, encoded


class Job:
    def __init__(
        self, request: dict[str, Any], settings: dict[str, Any], session: Session, disk: Snapshot
    ) -> None:
        self._request, self._settings, self._session, self._disk = request, settings, session, disk
        self._graded = request["suite"] is not None
        self.target = Target(request["path"], request["source"])
        if "mutant" in request:
            self.target.source = self.target.changed(request["mutant"])

    def lay_out(self, source: str) -> None:
        """Put the module on disk. A graded suite that reads it finds the original."""
        self._disk.write(self.target.path, encoded(self.target.original if self._graded else source))

    def do(self, channel: Channel) -> None:
        roots = self._settings["import_roots"]
        sys.path[:0] = roots
        os.environ["PYTHONPATH"] = os.pathsep.join(roots)
        importlib.invalidate_caches()
        {"run": self._run, "judge": self._judge, "call": self._call}[self._request["kind"]](channel)

    def _call(self, channel: Channel) -> None:
        module, _, name = self._request["entry"].partition(":")
        entry = getattr(importlib.import_module(f".{module}", __package__), name)
        try:
            entry(self._request["payload"], channel.emit)
        except BaseException:
            channel.report("error", traceback.format_exc()[-4000:])

    def _judge(self, channel: Channel) -> NoReturn:
        self.target.install()

        def judge() -> None:
            disk = Snapshot(self._settings["scratch"], self._disk)
            Judge(self._request, self._session, self.target, disk, channel).sit()

        self._collect(channel, [], judge)

    def _run(self, channel: Channel) -> NoReturn:
        request, plugins, surveyor = self._request, [], None
        if name := request.get("plugin"):
            module = importlib.import_module(f".{name}", __package__)
            plugins.append(module.plugin(request["payload"], channel.emit))
        if "mutant" in request:
            self.target.install()
            budget.on_exhausted = forks.out_of_time
            budget.start(request["import_rounds"] or sys.maxsize)
        if request.get("survey"):
            surveyor = Surveyor(self.target.path if self._graded else None, request["tests"])
            plugins.append(surveyor)
            surveyor.begin()
        self._collect(channel, plugins, partial(self._run_collected, channel, surveyor))

    def _collect(
        self, channel: Channel, plugins: Sequence[object], then: Callable[[], object]
    ) -> NoReturn:
        def collected() -> None:
            for error in self._session.errors:
                channel.report("error", error)
            if not self._session.errors:
                then()

        self._session.collect(self._request["tests"], plugins, partial(channel.finish, collected))

    def _run_collected(self, channel: Channel, surveyor: Surveyor | None) -> None:
        request, items = self._request, self._session.items
        if surveyor:
            channel.report("trace", surveyor.end())
        chosen = [index for index in range(len(items)) if index not in request.get("barred", ())]
        if request.get("order") == "reverse":
            chosen.reverse()
        if request.get("order") == "alone":
            for index in chosen:
                self._run_alone(channel, index)
            return
        # A mutant may change what is collected, and then the survey's counts don't apply.
        rounds = request.get("rounds", [])
        if len(rounds) != len(items):
            rounds = [None if None in rounds else max(rounds, default=None)] * len(items)
        for index, following in itertools.zip_longest(chosen, chosen[1:]):
            if "mutant" in request:
                budget.start(rounds[index] or sys.maxsize)
            if surveyor:
                surveyor.begin()
            case = self._session.run(items[index], None if following is None else items[following])
            if surveyor:
                channel.report("trace", surveyor.end(items[index]))
            channel.report("case", case | {"name": self._name(case["name"])})
            if "mutant" in request and case["outcome"] == "failed":
                return

    def _run_alone(self, channel: Channel, index: int) -> None:
        item = self._session.items[index]
        disk = Snapshot(self._settings["scratch"], self._disk)
        outcome = forks.in_fork(
            lambda line: channel.adopt(line).report("case", self._session.run(item, None)),
            self._request["timeout"],
        )
        disk.restore()
        if outcome.ending == "timed_out":
            forks.out_of_time()
        case = {"outcome": "failed", "message": outcome.error}
        for kind, value in map(json.loads, outcome.frames):
            if kind == "case":
                case = value
            else:
                channel.report(kind, value)
        channel.report("case", case | {"name": self._name(item.nodeid)})

    def _name(self, nodeid: str) -> str:
        return nodeid.partition("::")[2] if self._graded else nodeid

"""Verdicts for mutants that need a fresh import.

Until the module is first imported, every mutant's run is the same. So the process stops there and
forks for each mutant, and each fork goes on to import, collect and test.
"""

import gc
import os
import random
import sys
import threading
from collections import deque
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from .. import budget
from . import forks
from .forks import Channel
from .hearing import Heard, Hearing, Tally
from .preload import libraries, preload
from .scratch import Snapshot
from .session import Session
from .target import Change, Target, encoded

_UNCHANGED = (0, 0, "")
_RECENT_KILLERS = 2

Attempt = tuple[Change, list[str] | None]
"""A mutant, and the test functions to try on it; None means all."""


def function_of(name: str) -> str:
    return name.partition("[")[0]


def _begun(run: Heard) -> list[str]:
    """The function of each test that was started."""
    return list(run.said.get("functions", ())[: run.begun])


def _surroundings() -> object:
    """What a library may read as it is imported."""
    return dict(os.environ), [path for path in sys.path if not path.startswith(os.getcwd())]


class Reimporter:
    """Also a pytest plugin, so that a fork collects no more than it will run."""

    def __init__(
        self,
        request: dict[str, Any],
        session: Session,
        target: Target,
        disk: Snapshot,
        channel: Channel,
    ) -> None:
        self._request, self._session, self._target = request, session, target
        self._disk, self._channel = disk, channel
        self._forked, self._tally = False, Tally()
        self._chosen: list[str] | None = None

    def fork_here(self) -> None:
        """Returns only in a fork, with a mutant in place."""
        if self._forked:
            return
        self._forked = True
        if threading.active_count() > 1:  # A fork would lose the others.
            self._channel.finish(lambda: None)
        self._loaded, self._surroundings = set(sys.modules), _surroundings()
        disk, draws = self._disk.again(), random.getstate()
        gc.freeze()
        plan = self._plan()
        change, chosen = next(plan)
        while True:
            forks.limit_cpu(self._request["timeout"])
            self._channel.report("alive", None)
            source = self._target.changed(change)
            if self._request["suite"] is None:
                disk.write(self._target.path, encoded(source))
            outcome = forks.split(self._request["timeout"])
            if isinstance(outcome, Channel):
                self._channel.adopt(outcome)
                self._target.source, self._chosen = source, chosen
                random.setstate(draws)
                budget.on_exhausted = forks.out_of_time
                budget.start(self._request["import_rounds"] or sys.maxsize)
                return
            try:
                change, chosen = plan.send(self._tally.heard(outcome))
            except StopIteration:
                self._channel.finish(lambda: None)
            except RuntimeError as fault:
                self._channel.finish(partial(self._channel.report, "fault", str(fault)))
            if not disk.restore():
                self._channel.finish(lambda: None)

    def _plan(self) -> Generator[Attempt, Heard, None]:
        # Whatever fails with no change to the code would otherwise kill every mutant.
        control = yield _UNCHANGED, None
        if control.verdict == "survived" and (wanted := control.said.get("libraries")):
            preload(wanted, os.environ["PYTHONPATH"].split(os.pathsep))
            if threading.active_count() > 1:
                return
            gc.freeze()
            control = yield _UNCHANGED, None
        if control.verdict != "survived":
            self._channel.report("unstable", _begun(control)[-1:])
            return
        killers = deque[str](maxlen=_RECENT_KILLERS)
        trusted: dict[tuple[str, ...], bool] = {}
        for charge in self._request["charges"]:
            run = None
            if guess := list(dict.fromkeys([*charge["likely"], *killers])):
                run = yield charge["change"], guess
                tried = tuple(dict.fromkeys(_begun(run)))
                if self._request["stateful"] and tried and run.verdict != "survived":
                    if tried not in trusted:
                        trusted[tried] = (yield _UNCHANGED, list(tried)).verdict == "survived"
                    run = run if trusted[tried] else None
            if run is None or run.verdict == "survived":
                run = yield charge["change"], None
            if run.verdict != "survived" and run.begun:
                killer = _begun(run)[-1]
                if killer in killers:
                    killers.remove(killer)
                killers.appendleft(killer)
            self._channel.report("begin", charge["id"])
            self._channel.report("verdict", (charge["id"], run.verdict))

    def collected(self) -> None:
        self.fork_here()  # If the tests import the module only once they run.
        session, barred = (
            self._session,
            {self._request["names"][i] for i in self._request["barred"]},
        )
        if session.errors or not (session.items or self._chosen):
            self._channel.report("verdict", "crashed")
            return
        if self._target.source == self._target.original and not self._request["from_the_start"]:
            settled = self._surroundings == _surroundings()
            new = [name for name in libraries(os.getcwd()) if name not in self._loaded]
            self._channel.report("libraries", new if settled else [])
        items = [item for item in session.items if session.name(item) not in barred]
        if self._chosen is not None:
            place = {function: index for index, function in enumerate(self._chosen)}
            items = [item for item in items if function_of(session.name(item)) in place]
            items.sort(key=lambda item: place[function_of(session.name(item))])
        self._channel.report("functions", [function_of(session.name(item)) for item in items])
        self._channel.report("verdict", Hearing(session, self._request).hold(items, self._tally))

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str, obj: object) -> list[pytest.Item] | None:
        if self._chosen is None or isinstance(obj, type):
            return None
        return None if any(chosen.rpartition("::")[2] == name for chosen in self._chosen) else []

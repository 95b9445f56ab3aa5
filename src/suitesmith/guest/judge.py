"""Verdicts from one collection. A mutant that gets none is left for a fresh process."""

import contextlib
import gc
import itertools
import json
import os
import random
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import budget, forks
from .direct import Replayer, are_plain
from .forks import Channel
from .hotswap import Swapper, Swaps, Unswappable
from .scratch import Snapshot
from .session import Session
from .state import State
from .target import Target, encoded

Charge = dict[str, Any]
"""A mutant, with the tests that reach it."""


class _Run(NamedTuple):
    verdict: str
    begun: tuple[int, ...]
    """The tests that were started. Unless all passed, the last one gave the verdict."""
    left_state: bool


class Judge:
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
        self._graded = request["suite"] is not None
        self._all = [i for i in range(len(session.items)) if i not in request["barred"]]
        self._stateful = set(request["stateful"]).intersection(self._all)
        self._killers: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self._kills: Counter[int] = Counter()
        self._trusted: dict[tuple[int, ...], bool] = {}

    def sit(self) -> None:
        request, items = self._request, self._session.items
        names = [item.nodeid.partition("::")[2] if self._graded else item.nodeid for item in items]
        # Tests are known by their place in the survey, and a fork keeps no other thread.
        if names != request["names"] or threading.active_count() > 1:
            return
        if request["direct"] and not request["barred"] and are_plain(items):
            self._directly()
            return
        swapper = Swapper(self._target)
        gc.freeze()
        self._state = State(os.getcwd())
        for charge in request["charges"]:
            forks.limit_cpu(request["timeout"])
            self._channel.report("begin", charge["id"])
            with contextlib.suppress(Unswappable):
                if not charge["at_import"]:
                    swaps = swapper.swaps(charge["change"], charge["statement"])
                    self._channel.report("verdict", (charge["id"], self._in_forks(charge, swaps)))

    def _directly(self) -> None:
        """Judge every mutant in this process. The unmutated code must pass before and after."""
        request, target = self._request, self._target
        replayer = Replayer(self._session.items, request, target.path)

        def verdict(source: str) -> str:
            forks.limit_cpu(request["timeout"])
            return replayer.verdict(source)

        self._channel.report("direct", None)
        if verdict(target.original) == "survived":
            for charge in request["charges"]:
                self._channel.report("begin", charge["id"])
                found = verdict(target.changed(charge["change"]))
                if found == "survived" and not charge["at_import"] and not charge["tests"]:
                    found = "not_covered"
                self._channel.report("verdict", (charge["id"], found))
            if verdict(target.original) == "survived":
                return
        self._channel.report("retract", None)

    def _in_forks(self, charge: Charge, swaps: Swaps) -> str:
        reaching: list[int] = charge["tests"]
        if not reaching:
            return "not_covered"
        independent = self._stateful.isdisjoint(reaching)
        killers = self._killers[tuple(charge["statement"])]
        first = self._likeliest_first(reaching, killers) if independent else reaching
        run = self._run(first, charge, swaps)
        if run.verdict != "survived" and self._passes_unmutated(run.begun):
            killers.append(run.begun[-1])
            self._kills[run.begun[-1]] += 1
            return run.verdict
        # State carries a mutant's effect to tests that never reach it, and one test's to another.
        if run.verdict != "survived" or run.left_state or not independent:
            second = self._all
        elif earlier := {index for index in self._stateful if index < reaching[-1]}:
            second = sorted(earlier.union(reaching))
        else:
            return "survived"
        if second != first:
            run = self._run(second, charge, swaps)
        if run.verdict == "survived" or self._passes_unmutated(tuple(second)):
            return run.verdict
        raise Unswappable

    def _likeliest_first(self, tests: list[int], killers: list[int]) -> list[int]:
        """Tests that killed a neighbour lately, then frequent killers, then quick ones."""
        recent = {test: place for place, test in enumerate(killers, 1)}
        seconds = self._request["seconds"]
        return sorted(tests, key=lambda t: (-recent.get(t, 0), -self._kills[t], seconds[t] > 0.1))

    def _passes_unmutated(self, tests: tuple[int, ...]) -> bool:
        # Where no test leaves state, those before the last have no bearing on it.
        tests = tests[-1:] if self._stateful.isdisjoint(tests) and tests != (*self._all,) else tests
        if tests not in self._trusted:
            self._trusted[tests] = bool(tests) and self._run(tests, None, []).verdict == "survived"
        return self._trusted[tests]

    def _run(self, tests: Sequence[int], charge: Charge | None, swaps: Swaps) -> _Run:
        source = self._target.changed(charge["change"]) if charge else self._target.original
        if charge and not self._graded:
            self._disk.write(self._target.path, encoded(source))
        draws = random.getstate()  # A fork reseeds, which would undo a seed set at import.

        def work(channel: Channel) -> None:
            random.setstate(draws)
            self._target.source = source
            originals = [(function, function.__code__) for function, _ in swaps]
            _give_code(swaps)
            verdict = self._run_tests(tests, channel)
            if verdict == "survived":
                _give_code(originals)
                channel.report("left_state", self._state.changed())
            channel.report("verdict", verdict)

        self._channel.report("alive", None)
        outcome = forks.in_fork(work, self._request["timeout"])
        frames = [json.loads(frame) for frame in outcome.frames]
        said = dict(frames)
        if "fault" in said:
            raise RuntimeError(said["fault"])
        if not self._disk.restore():
            sys.exit()
        verdict = said["verdict"] if outcome.ending == "finished" else outcome.ending
        begun = tuple(value for kind, value in frames if kind == "begin")
        return _Run(verdict, begun, said.get("left_state", False))

    def _run_tests(self, tests: Sequence[int], channel: Channel) -> str:
        items = self._session.items
        budget.on_exhausted = forks.out_of_time
        for index, following in itertools.zip_longest(tests, tests[1:]):
            channel.report("begin", index)
            budget.start(self._request["rounds"][index] or sys.maxsize)
            case = self._session.run(items[index], None if following is None else items[following])
            if case["outcome"] == "failed":
                return "killed"
        return "survived"


def _give_code(swaps: Swaps) -> None:
    for function, code in swaps:
        function.__code__ = code

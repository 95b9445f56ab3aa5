"""Verdicts from one collection. A mutant that gets none is left for a fresh import."""

import contextlib
import gc
import os
import random
import sys
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ..budget import seconds_allowed
from . import forks
from .forks import Channel
from .hearing import Heard, Hearing, Tally
from .hotswap import Swapper, Swaps, Unswappable
from .scratch import Snapshot
from .session import Session
from .state import State
from .target import Target, encoded

Charge = dict[str, Any]
"""A mutant, with the tests that reach it. Tests go by their place in the survey."""

_SLOW_SECONDS = 0.1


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
        self._hearing, self._tally = Hearing(session, request), Tally()
        self._all = [i for i in range(len(session.items)) if i not in request["barred"]]
        self._stateful = set(request["stateful"]).intersection(self._all)
        self._killers: defaultdict[int, list[int]] = defaultdict(list)
        self._kills: Counter[int] = Counter()
        self._trusted: dict[tuple[int, ...], bool] = {}

    def sit(self) -> None:
        request, items = self._request, self._session.items
        if [*map(self._session.name, items)] != request["names"] or threading.active_count() > 1:
            return
        swapper = Swapper(self._target)
        self._disk = self._disk.again()
        self._state = State(os.getcwd())
        gc.freeze()
        for charge in request["charges"]:
            self._channel.report("begin", charge["id"])
            with contextlib.suppress(Unswappable):
                if not charge["at_import"]:
                    swaps = swapper.swaps(charge["change"], charge["statement"])
                    self._channel.report("verdict", (charge["id"], self._in_forks(charge, swaps)))

    def _in_forks(self, charge: Charge, swaps: Swaps) -> str:
        reaching: list[int] = charge["tests"]
        forks.limit_cpu(self._request["timeout"])
        if not reaching:
            return "not_covered"
        independent = self._stateful.isdisjoint(reaching)
        killers = self._killers[charge["statement"][0]]
        first = self._likeliest_first(reaching, killers) if independent else reaching
        run = self._hear(first, charge, swaps)
        tried = first[: run.begun]
        # Where no test leaves state, those before the killer have no bearing on it.
        if run.verdict != "survived" and self._pass_unmutated(tried[-1:] if independent else tried):
            killers.append(tried[-1])
            self._kills[tried[-1]] += 1
            return run.verdict
        # State carries a mutant's effect to tests that never reach it, and one test's to another.
        if run.verdict != "survived" or run.said.get("left_state") or not independent:
            second = self._all
        elif earlier := {index for index in self._stateful if index < reaching[-1]}:
            second = sorted(earlier.union(reaching))
        else:
            return "survived"
        if second != first:
            run = self._hear(second, charge, swaps)
        if run.verdict == "survived" or self._pass_unmutated(second):
            return run.verdict
        raise Unswappable

    def _likeliest_first(self, tests: list[int], killers: list[int]) -> list[int]:
        """Tests that killed a neighbour lately, then quick ones, frequent killers first."""
        recent = {test: place for place, test in enumerate(killers, 1)}
        seconds = self._request["seconds"]
        return sorted(
            tests, key=lambda t: (-recent.get(t, 0), seconds[t] > _SLOW_SECONDS, -self._kills[t])
        )

    def _pass_unmutated(self, tests: Sequence[int]) -> bool:
        if (key := tuple(tests)) not in self._trusted:
            self._trusted[key] = bool(tests) and self._hear(tests, None, []).verdict == "survived"
        return self._trusted[key]

    def _hear(self, tests: Sequence[int], charge: Charge | None, swaps: Swaps) -> Heard:
        source = self._target.changed(charge["change"]) if charge else self._target.original
        if charge and self._request["suite"] is None:
            self._disk.write(self._target.path, encoded(source))
        items = [self._session.items[index] for index in tests]
        originals = [(function, function.__code__) for function, _ in swaps]
        draws = random.getstate()  # A fork reseeds, which would undo a seed set at import.

        def work(channel: Channel) -> None:
            random.setstate(draws)
            self._target.source = source
            _give_code(swaps)
            verdict = self._hearing.hold(items, self._tally)
            if charge and verdict == "survived":
                _give_code(originals)
                channel.report("left_state", self._state.changed())
            channel.report("verdict", verdict)

        self._channel.report("alive", None)
        unmutated = sum(self._request["seconds"][index] for index in tests)
        outcome = forks.in_fork(work, seconds_allowed(unmutated, self._request["timeout"]))
        if not self._disk.restore():
            sys.exit()
        return self._tally.heard(outcome)


def _give_code(swaps: Swaps) -> None:
    for function, code in swaps:
        function.__code__ = code

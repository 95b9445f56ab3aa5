"""Running chosen tests against one mutant, in a fork, until one fails."""

import json
import mmap
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import pytest

from .. import budget
from . import forks
from .bare import bare_items, fails, parameters
from .forks import Outcome
from .session import Session

_HYPOTHESIS_SETTINGS = "_hypothesis_internal_use_settings"


class Heard(NamedTuple):
    verdict: str
    begun: int
    """How many tests were started. Unless all passed, the last one gave the verdict."""
    said: dict[str, Any]
    """All else that the fork reported, by kind."""


class Tally:
    """Counts a fork's tests in shared memory, which outlasts a crash and wakes nobody."""

    def __init__(self) -> None:
        self._count = memoryview(mmap.mmap(-1, 8)).cast("q")

    def add(self) -> None:
        self._count[0] += 1

    def heard(self, outcome: Outcome) -> Heard:
        """What the fork that just ended found."""
        said = dict(map(json.loads, outcome.frames))
        if "fault" in said:
            raise RuntimeError(said["fault"])
        verdict = said.get("verdict", "crashed") if outcome.ending == "finished" else outcome.ending
        begun, self._count[0] = self._count[0], 0
        return Heard(verdict, begun, said)


class Hearing:
    """Made once the tests are collected."""

    def __init__(self, session: Session, request: dict[str, Any]) -> None:
        self._session = session
        self._rounds = dict(zip(request["names"], request["rounds"], strict=True))
        # A mutant may change what is collected, and the survey knows nothing of a new test.
        self._most_rounds = None if None in request["rounds"] else max(request["rounds"])
        self._bare = bare_items(session.items)
        for item in session.items:
            _stop_at_first_failure(item)

    def hold(self, items: Sequence[Any], tally: Tally) -> str:
        budget.on_exhausted = forks.out_of_time
        in_protocol = (item for item in items if item not in self._bare)
        next(in_protocol, None)
        for item in items:
            name = self._session.name(item)
            tally.add()
            budget.start(self._rounds.get(name, self._most_rounds) or sys.maxsize)
            if self._fails(item, None if item in self._bare else next(in_protocol, None)):
                return "killed"
        return "survived"

    def _fails(self, item: Any, following: pytest.Item | None) -> bool:
        if item in self._bare:
            return fails(item.obj, parameters(item))
        return bool(self._session.run(item, following)["outcome"] == "failed")


def _stop_at_first_failure(item: pytest.Item) -> None:
    """Hypothesis would go on to shrink a failure, explain it and write a patch: seconds each."""
    test = getattr(item, "function", None)
    if settings := getattr(test, "__dict__", {}).get(_HYPOTHESIS_SETTINGS):
        sys.modules["hypothesis.extra._patching"] = None  # type: ignore[assignment]
        phases = [phase for phase in settings.phases if phase.name not in ("shrink", "explain")]
        vars(test)[_HYPOTHESIS_SETTINGS] = type(settings)(
            settings, phases=phases, report_multiple_bugs=False
        )

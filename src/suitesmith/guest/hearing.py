"""Running chosen tests against one mutant, in a fork, until one fails."""

import json
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import pytest

from . import budget, forks
from .bare import allows_bare_calls, fails, is_bare, parameters
from .forks import Channel, Outcome
from .session import Session


class Heard(NamedTuple):
    verdict: str
    begun: tuple[str, ...]
    """The tests that were started. Unless all passed, the last one gave the verdict."""
    left_state: bool
    libraries: list[str]
    """Those that collection imported, if importing them earlier would change nothing."""


class Hearing:
    """Made once the tests are collected."""

    def __init__(self, session: Session, request: dict[str, Any]) -> None:
        self._session = session
        self._rounds = dict(zip(request["names"], request["rounds"], strict=True))
        # A mutant may change what is collected, and the survey knows nothing of a new test.
        self._most_rounds = None if None in request["rounds"] else max(request["rounds"])
        items = session.items
        allowed = bool(items) and allows_bare_calls(items[0].config)
        self.bare = {item for item in items if allowed and is_bare(item)}

    def hold(self, items: Sequence[Any], channel: Channel) -> str:
        budget.on_exhausted = forks.out_of_time
        in_protocol = (item for item in items if item not in self.bare)
        next(in_protocol, None)
        for item in items:
            name = self._session.name(item)
            channel.report("begin", name)
            budget.start(self._rounds.get(name, self._most_rounds) or sys.maxsize)
            if self._fails(item, None if item in self.bare else next(in_protocol, None)):
                return "killed"
        return "survived"

    def _fails(self, item: Any, following: pytest.Item | None) -> bool:
        if item in self.bare:
            return fails(item.obj, parameters(item))
        return bool(self._session.run(item, following)["outcome"] == "failed")


def heard(outcome: Outcome) -> Heard:
    """What a fork that held a hearing reported."""
    frames = json.loads(b"[" + b",".join(outcome.frames) + b"]")
    said = dict(frames)
    if "fault" in said:
        raise RuntimeError(said["fault"])
    verdict = said.get("verdict", "crashed") if outcome.ending == "finished" else outcome.ending
    begun = tuple(value for kind, value in frames if kind == "begin")
    return Heard(verdict, begun, said.get("left_state", False), said.get("libraries", []))

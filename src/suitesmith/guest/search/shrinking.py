"""Simpler forms of a case, the boldest first."""

from collections.abc import Iterator
from typing import Any

from .cases import OPENER, SURROUNDINGS, Case, replaced, walk
from .kinds import kind_of
from .kinds.stand_ins import stand_in_of


def fewer_steps(case: Case) -> Iterator[Case]:
    """The case without one of its steps, settings or stand-ins' attributes."""
    for step in reversed(range(OPENER + 1, len(case))):
        yield case[:step] + case[step + 1 :]
    for path, value in walk(case):
        if path == (SURROUNDINGS,) or stand_in_of(value):
            yield from (replaced(case, path, value.without(name)) for name in value.arguments)


def simpler(case: Case, constants: list[Any]) -> Iterator[Case]:
    """A value among the code's `constants` means something, and stays."""
    yield from fewer_steps(case)
    if len(case) > OPENER + 1:
        yield from _renamed(case)
    for path, value in sorted(walk(case), key=lambda place: len(place[0]))[1:]:
        yield from (replaced(case, path, new) for new in kind_of(value).shrink(value, constants))


def less_set_up(case: Case, constants: list[Any]) -> Iterator[Case]:
    """The case with the same arguments, and fewer entries in the dicts of its surroundings."""
    for path, value in walk(case[:OPENER]):
        if type(value) is dict:
            yield from (
                replaced(case, path, new) for new in kind_of(value).shrink(value, constants)
            )


def _renamed(case: Case) -> Iterator[Case]:
    """A short word in place of each use of one long value, so that keys go on matching."""
    values = [(path, value) for path, value in walk(case) if len(path) == 2 and path[0] >= OPENER]
    texts = [repr(value) for _, value in values]
    unused = [word for word in ("apple", "berry", "fig") if repr(word) not in texts]
    for text in dict.fromkeys(text for text in texts if len(text) > 8 and texts.count(text) > 1):
        for short in (*unused[:1], 100):
            changed = case
            for path in (path for path, value in values if repr(value) == text):
                changed = replaced(changed, path, short)
            yield changed

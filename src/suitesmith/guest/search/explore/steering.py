"""Editing a case's arguments to flip a comparison that it reached.

Operands often come straight from the arguments. So if `x == "abc"` saw "hello", replace "hello"
with "abc" in the arguments.
"""

import re
from typing import Any

from ..generators.numbers import bounded_number
from ..model.cases import Case, Path, is_hashable, is_plain, ordered, replaced, walk
from .inputs import Inputs

_MAX_LENGTH = 120
"""The length up to which a list or a string may be grown to pass a length check."""


def steer(case: Case, operands: tuple[Any, Any], inputs: Inputs) -> Case | None:
    rng = inputs.rng
    places = [(path, value) for path, value in walk(case) if len(path) > 1]
    have, want = operands
    if type(have) in (int, float) and type(want) in (int, float):
        if rng.random() < 0.3:
            have, want = want, have
        edits = _towards_number(places, have, want, inputs)
    elif isinstance(want, list | tuple | set | frozenset | dict) and type(have) is not type(want):
        edits = _towards_member(places, have, want, inputs)
    else:
        edits = _towards_value(places, have, want, inputs)
        edits = edits or _towards_value(places, want, have, inputs)
    return replaced(case, *rng.choice(edits)) if edits else None


Edits = list[tuple[Path, Any]]


def _towards_number(places: Edits, have: Any, want: Any, inputs: Inputs) -> Edits:
    rng = inputs.rng
    if not (abs(have) < 1e60 and abs(want) < 1e60):
        return []
    fine = type(have) is float and inputs.chance(0.5)
    want += rng.choice((0, 0, 1, -1)) * (rng.choice((0.5, 0.01)) if fine else 1)
    exact: Edits = []
    guessed: Edits = []
    for path, value in places:
        if type(value) in (int, float) and abs(value) < 1e150:
            scaled = value * want / have if have and inputs.chance(0.3) else None
            moved = value + rng.choice((1, 1, -1)) * (want - have) if scaled is None else scaled
            new = bounded_number(want if value == have else moved, type(value), inputs)
            edits = exact if value == have else guessed
            edits.append((path, new))
        elif type(value) in (str, list) and type(have) is type(want) is int:
            size = len(value) + want - have
            if 0 <= size <= _MAX_LENGTH and (filler := value or ("a" if value == "" else None)):
                resized = (filler * (size // len(filler) + 1))[:size]
                edits = exact if len(value) == have else guessed
                edits.append((path, resized))
        if type(value) is str and re.search(spelt := rf"(?<!\d)0*{abs(have):g}(?!\d)", value):
            exact.append((path, re.sub(spelt, f"{want:g}", value, count=1)))
    return exact if exact and inputs.chance(0.8) else exact + guessed


def _towards_member(places: Edits, item: Any, container: Any, inputs: Inputs) -> Edits:
    """List the edits that would flip `item in container`, by changing either of them."""
    if not is_plain(item) or len(container) > 300:
        return []
    members = ordered(member for member in container if is_plain(member))
    edits = _towards_value(places, item, inputs.rng.choice(members), inputs) if members else []
    for path, value in places:
        if type(value) in (list, set) and type(container) is type(value) and value == container:
            others = [each for each in ordered(value) if each != item] if item in members else None
            if type(value) is list or is_hashable(item):
                edits.append((path, type(value)([*value, item] if others is None else others)))
        elif type(value) is dict and is_hashable(item) and list(value) == list(container) and value:
            edits.append((path, {**value, item: inputs.rng.choice(list(value.values()))}))
    return edits


def _towards_value(places: Edits, have: Any, want: Any, inputs: Inputs) -> Edits:
    if not is_plain(have) or not is_plain(want) or type(have) is not type(want):
        return []
    edits = [(path, want) for path, value in places if type(value) is type(have) and value == have]
    if type(have) is str and len(want) < _MAX_LENGTH:
        for path, value in places:
            if type(value) is not str:
                continue
            if have and (hits := list(re.finditer(re.escape(have), value, re.IGNORECASE))):
                start, end = inputs.rng.choice(hits).span()
                edits.append((path, value[:start] + want + value[end:]))
            if value.strip().lower() == want.strip().lower():  # As in `have in want`.
                edits.append((path, inputs.rng.choice((value + have, f"{have} {value}"))))
    return edits

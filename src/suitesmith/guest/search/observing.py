"""What a test could assert about a value, in a form that is quick to take and to compare."""

import collections
import dataclasses
import enum
import itertools
import math
from collections.abc import Iterator, Mapping, MappingView
from types import SimpleNamespace
from typing import Any

from ..values import MAX_DEPTH, MAX_ITEMS, MAX_LENGTH
from .cases import ATOMS

Views = dict[str, Any]
"""Expressions about a value, such as `list({})` or `{}.size`, and what they gave."""

_LONGEST = MAX_LENGTH // 2
"""Roughly, the characters in a value that is written out in full."""
_LARGEST = 10_000
"""Items in a value of which the size and the ends are checked."""
_COSTS = {int: 4, float: 20}
_SIZED = (str, bytes, list, tuple, dict, set)
ENDLESS = "list(itertools.islice({}, 10))"


class TooLarge(Exception):
    """Nobody would review a test that spelt out this value."""


class _Opaque(Exception):
    """The value holds an object that no literal equals."""


def views(value: Any, package: str, *, live: bool = False) -> Views:
    """Snapshots of `value`; with `live`, the values themselves. `package` is under test."""
    if type(value) in ATOMS and value.__sizeof__() < 100:
        return {"{}": value}
    view = "{}"
    if isinstance(value, Iterator | MappingView):
        value, view = list(itertools.islice(value, MAX_ITEMS + 1)), "list({})"  # type: ignore[arg-type]
        if len(value) > MAX_ITEMS:
            value, view = value[:10], ENDLESS
    elif hasattr(type(value), "tolist") and getattr(value, "ndim", None):
        value, view = value.tolist(), "{}.tolist()"
    try:
        frozen = _Freezer(package).freeze(value, 0)
    except (_Opaque, TooLarge) as obstacle:
        outline = _outline(value, package, live, whole=isinstance(obstacle, _Opaque))
        return {outer.replace("{}", view): data for outer, data in outline.items()}
    return {view: value if live else frozen}


def _outline(value: Any, package: str, live: bool, *, whole: bool) -> Views:
    """What can be said of a value that no literal equals or, unless `whole`, of a large one."""
    text = repr(value) if whole else ""
    if text and " at 0x" not in text and len(text) < _LONGEST and not callable(value):
        return {"repr({})": text}
    if isinstance(value, int) or (isinstance(value, _SIZED) and len(value) > _LARGEST):
        raise TooLarge
    if isinstance(value, _SIZED):
        found: Views = {"len({})": len(value)}
        parts = _ends(value)
    elif callable(value):
        return {"callable({})": True}
    else:
        found = {"type({}).__name__": type(value).__name__}
        public = (name for name in getattr(value, "__dict__", ()) if name[0] != "_")
        parts = {f"{{}}.{name}": getattr(value, name) for name in public}
    for view, part in parts.items():
        try:
            frozen = _Freezer(package).freeze(part, 0)
        except (_Opaque, TooLarge):
            continue
        found[view] = part if live else frozen
    return found


def _ends(value: Any) -> Views:
    if isinstance(value, str | bytes):
        return {"{}[:60]": value[:60], "{}[-60:]": value[-60:]}
    keys = list(value) if isinstance(value, dict) else range(len(value))
    ends = () if isinstance(value, set) else (*keys[:2], *keys[-1:])
    return {f"{{}}[{key!r}]": value[key] for key in ends if type(key) in (int, str)}


def _has_equality(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__


class _Freezer:
    def __init__(self, package: str) -> None:
        self.package = package
        self.room = _LONGEST

    def freeze(self, value: Any, depth: int) -> Any:
        """Plain data that equals another snapshot just when a test would find the values equal."""
        kind = type(value)
        self.room -= 4 + len(value) if kind in (str, bytes) else _COSTS.get(kind, 6)
        if self.room < 0 or depth > MAX_DEPTH or (kind is int and value.bit_length() > 600):
            raise TooLarge
        if kind in ATOMS:
            return value
        depth += 1
        if isinstance(value, enum.Enum):
            return kind.__name__, value.name
        if isinstance(value, list | tuple | collections.deque):
            if len(value) > self.room:
                raise TooLarge
            items = [self.freeze(item, depth) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        ours = kind.__module__.partition(".")[0] == self.package
        if isinstance(value, dict) or (isinstance(value, Mapping) and not ours):
            if len(value) > self.room:
                raise TooLarge
            return {self.key(key, depth): self.freeze(value[key], depth) for key in value}
        if isinstance(value, set | frozenset):
            return frozenset(self.key(item, depth) for item in value)
        if isinstance(value, type):
            return "class", value.__qualname__
        if isinstance(value, SimpleNamespace):
            return self.freeze(vars(value), depth)
        if not _has_equality(kind) or callable(value):
            raise _Opaque
        if dataclasses.is_dataclass(value):
            fields = (field.name for field in dataclasses.fields(value) if field.compare)
            return kind.__name__, [self.freeze(getattr(value, name), depth) for name in fields]
        if getattr(value, "ndim", None) == 0:
            return value.item()
        if ours or hasattr(value, "ndim"):  # Each mutant has its own classes, and its own `==`.
            raise _Opaque
        return bytes(value) if kind is bytearray else value

    def key(self, value: Any, depth: int) -> Any:
        frozen = self.freeze(value, depth)
        return frozen if type(frozen) in ATOMS else repr(frozen)


def same(first: Any, second: Any) -> bool:
    """Whether two snapshots agree, within a tolerance somewhat wider than a test's."""
    if first == second:
        return True
    if isinstance(first, float) and isinstance(second, float | int):
        if math.isnan(first):
            return isinstance(second, float) and math.isnan(second)
        tolerance = 2e-9 if abs(first) < 1e6 else 2e-12
        return abs(second) < 1e308 and math.isclose(first, second, rel_tol=tolerance)
    if type(first) is not type(second) or not isinstance(first, list | tuple | dict):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[k], second[k]) for k in first)
    return len(first) == len(second) and all(map(same, first, second))

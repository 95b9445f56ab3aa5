"""Ways to make the standard library's value types."""

import datetime
import pathlib
from typing import Any

from .cases import Namespace, Operation, Parameter
from .shapes import Usage

RECOGNISED = (datetime.datetime, datetime.date, datetime.timedelta, pathlib.PurePosixPath)
"""Types that a parameter without a hint is taken for, when they have each attribute it needs."""

_DATE = {"year": (2020, 2021, 1999), "month": (1, 2, 6, 12), "day": (1, 15, 28)}
_TIME = {"hour": (0, 9, 12, 23), "minute": (0, 30, 59), "second?": (0, 1, 45)}
_SPAN = {"days?": (0, 1, 30, 365), "seconds?": (1, 59, 60, 3600), "microseconds?": (1, 1000)}
_PATH = {"path": ("notes.txt", "docs/guide.md", "archive.tar.gz")}
_TYPES: dict[str, tuple[str, dict[str, tuple[Any, ...]]]] = {
    "date": ("datetime", _DATE),
    "datetime": ("datetime", _DATE | _TIME),
    "time": ("datetime", _TIME),
    "timedelta": ("datetime", _SPAN),
    "Decimal": ("decimal", {"value": ("0", "1", "2.50", "-1.5", "19.99", "100")}),
    "Fraction": ("fractions", {"numerator": (1, 2, -3), "denominator": (2, 3, 4)}),
    "Path": ("pathlib", _PATH),
    "PurePath": ("pathlib", _PATH),
    "PurePosixPath": ("pathlib", _PATH),
    "UUID": ("uuid", {"hex": ("12345678-1234-5678-1234-567812345678",)}),
    "StringIO": ("io", {"text": ("one\ntwo\n",)}),
    "BytesIO": ("io", {"data": (b"one\ntwo\n",)}),
    "bytearray": ("", {"data": (b"abc",)}),
    "slice": ("", {"start": (0, 1), "stop": (1, 2, -1)}),
    "range": ("", {"start": (0, 1), "stop": (3, 5)}),
}
"""By name: the module, and examples of each argument. A `?` marks an optional keyword."""
_STAND_INS = {"TextIO": "StringIO", "BinaryIO": "BytesIO", "PosixPath": "Path", "PathLike": "Path"}


def imported(*statements: str) -> Namespace:
    """The names that import statements bind."""
    names: Namespace = {}
    exec("\n".join(statements), {}, names)
    return names


def makers(name: str) -> list[Operation]:
    name = _STAND_INS.get(name, name)
    if name not in _TYPES:
        return []
    module, examples = _TYPES[name]
    parameters = []
    for label, values in examples.items():
        usage, optional = Usage(), label.endswith("?")
        for value in values:
            usage.learn(value)
        usage.declared += usage.seen
        if isinstance(values[0], str) and name in ("Decimal", "UUID"):
            usage.declared, usage.choices = ["choice"], list(values)
            usage.declared += ["int"] * (name == "Decimal")  # For the code's own thresholds.
        passing: Any = "keyword" if optional else "position"
        parameters.append(Parameter(label.rstrip("?"), usage, passing, not optional))
    return [_constructor(module, name, parameters)]


def wrapper(name: str) -> Operation:
    """A call that turns a list into an iterator, a frozenset or a deque."""
    items = Usage()
    items.declared.append("list")
    name = name if name in ("frozenset", "deque") else "iter"
    module = "collections" if name == "deque" else ""
    return _constructor(module, name, [Parameter("items", items, "position")])


def _constructor(module: str, name: str, parameters: list[Parameter]) -> Operation:
    imports = (f"from {module} import {name}",) if module else ()
    return Operation(name, name + "({arguments})", parameters, imports, imported(*imports))

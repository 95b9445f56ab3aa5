"""The classes of input that a tester tries by habit, whatever the code looks like."""

from collections.abc import Iterator
from typing import Any

from .cases import Call

_VARIED = 14
"""Different characters in a text that is more than a word or two."""


def traits(call: Call) -> list[str]:
    """What is special in the arguments, in words: `empty items`, `negative size`."""
    return [form.format(name) for name, _, value in call.passed for form in _forms(value)]


def _forms(value: Any) -> Iterator[str]:
    if value is None:
        yield "no {}"
    elif type(value) in (int, float):
        if value <= 0 or value >= 100:
            yield "negative {}" if value < 0 else "large {}" if value else "zero {}"
    elif type(value) in (str, bytes, list, set, dict) and not value:
        yield "empty {}"
    elif type(value) is str:
        if len(set(value)) > _VARIED:
            yield "varied {}"
        if value != value.strip():
            yield "padded {}"
    elif type(value) is list:
        if len(value) == 1 or len(value) > 4:
            yield "one item in {}" if len(value) == 1 else "many items in {}"
        if len(set(map(repr, value))) < len(value):
            yield "repeats in {}"
        if any(type(item) in (int, float) and item < 0 for item in value):
            yield "negatives in {}"

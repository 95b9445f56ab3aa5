"""Numbers: integers, floats, infinities, decimals and fractions."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ..model.cases import Call, Operation, Parameter, Writer, expression, library_call
from ..model.shapes import Shape
from .base import (
    NARROW,
    Kind,
    LibraryKind,
    Scale,
    ValueSource,
    one_of,
    parameter_like,
    values_to_reuse,
)

_NON_FINITE = [expression(f'float("{text}")') for text in ("inf", "-inf", "nan")]
_EVERYDAY_BY_NAME = [
    ({"status", "code"}, (200, 404)),
    ({"port"}, (8080,)),
    ({"year"}, (2024, 2023, 2000, 1900)),
    ({"month", "day", "hour"}, (2, 3, 12)),
    ({"base", "radix"}, (2, 8, 16)),
    ({"digits", "precision", "ndigits"}, (2, 8)),
    ({"timeout", "seconds", "delay", "ttl"}, (30, 60, 5, 12)),
]
"""Everyday values, by the last word of a variable's name."""
_RANGES = {"year": (1900, 2400), "month": (1, 12), "day": (1, 31), "hour": (0, 23)}
_RANGES |= {"minute": (0, 59), "port": (1, 65535), "base": (2, 64)}


class _Number(Kind):
    type: Any
    common: tuple[Any, ...]
    everyday_values: tuple[Any, ...]
    round_numbers: tuple[Any, ...]
    offsets: tuple[Any, ...]
    """Offsets to add to the code's constants, for values on or next to a boundary."""
    steps: tuple[Any, ...]

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Any:
        if (scale := source.scale) and NARROW not in shape.clues:
            return self.type(_scaled(scale, source, depth))
        if (reusable := values_to_reuse(source, self.type)) and NARROW not in shape.clues:
            return source.rng.choice(reusable)
        source.reusable.append(value := self.draw(source, shape))
        return value

    def draw(self, source: ValueSource, shape: Shape) -> Any:
        rng, draw = source.rng, source.rng.random()
        near = shape.constants.get("int", []) + shape.constants.get("float", [])
        if source.is_everyday or (NARROW in shape.clues and source.chance(0.8)):
            own = shape.usages[0].constants if shape.usages else []
            own = [
                each for each in own if type(each) is self.type and (each or NARROW in shape.clues)
            ]
            if source.for_people and NARROW not in shape.clues and source.chance(0.5):
                own = []  # Avoid using a single default or example for every number in the case.
            named = (values for words, values in _EVERYDAY_BY_NAME if words & _last_words(shape))
            return rng.choice(own or [*map(self.type, next(named, ()))] or self.everyday_values)
        if draw < 0.5:
            value = _capped(rng.choice(near if near and draw < 0.35 else source.numbers))
            value += rng.choice(self.offsets)
        elif draw < 0.85:
            value = rng.choice(self.common)
        else:
            value = round(rng.uniform(-0.3, 1) * 10 ** rng.choice((0, 1, 1, 2, 2, 3, 4, 6)), 2)
        return bounded_number(value, self.type, source)

    def vary(self, value: Any, source: ValueSource, shape: Shape, depth: int) -> Any:
        rng = source.rng
        if self.type is int and "float" in source.likely_kinds(shape) and source.chance(0.3):
            return Floats().vary(value, source, shape, depth)
        if source.chance(0.35):
            return self.new(source, shape, 0)
        step = rng.choice(self.steps)
        value, other = _capped(value), _capped(rng.choice(source.numbers))
        changes = (value + step, value - step) * 3 + (value * 2, value / 2, -value, value * 10)
        changed = rng.choice((*changes, value + other, value - other, value * other))
        return bounded_number(changed, self.type, source)

    def shrink(self, value: Any, constants: list[Any]) -> Iterator[Any]:
        if len(repr(value)) > (3 if self.type is float else 2) and value not in constants:
            rounded = (self.type(Decimal(f"{Decimal(value):.{digits}g}")) for digits in (1, 2, 3))
            candidates = (*self.round_numbers, *rounded)
            yield from (new for new in candidates if _digits(new) < _digits(value))

    def oddness(self, value: Any, source: ValueSource, shape: Shape) -> float:
        low, high = _RANGES.get(next(iter(_last_words(shape)), ""), (0, math.inf))
        is_near_constant = any(abs(_capped(value) - _capped(each)) <= 1 for each in source.numbers)
        max_length = 5 if self.type is float else 4
        is_long = len(repr(value).rstrip("0")) > max_length and not is_near_constant
        odd = 0 if low <= value <= high else 0.9
        return odd + (0 if value else 0.2) + (0.6 if is_long else 0)

    def conversions(self, value: Any) -> Iterator[Any]:
        return iter((abs(value), int(value), int(abs(value)) + 1))

    def traits(self, value: Any) -> Iterator[str]:
        if value < 0:
            yield "negative {}"
        elif value == 0:
            yield "zero {}"
        elif value >= 100:
            yield "large {}"


class Integers(_Number):
    name, type, prior = "int", int, 3
    hint_names = "int integer integral supportsint supportsindex number real supportsfloat complex"
    hint_names += " hashable"
    name_pattern = (
        r"[nkij]\d?|num.*|.*(count|index|idx|size|len|length|width|limit|year|month|day|pos)"
        r"|(.*_)?(port|timeout|age|amount|total|quantity|attempts?|retries|code|seconds)"
    )
    fits = {"number": 1, "real": 0.3, "addable": 1, "ordered": 1, "convertible": 0.8}  # noqa: RUF012
    common = (0, 1, 2, 3, 1, 2, 4, 5, 7, 10, -1, -2, 12, 25, 100)
    everyday_values = (2, 3, 4, 5, 7, 12, 25, 47, 250)
    round_numbers = (2, 3, 10, -2)
    offsets = (0, 0, 0, 1, -1)
    steps = (1, 1, 1, 2, 3, 10)

    def write(self, value: int, writer: Writer) -> str:
        if round_number := re.fullmatch(r"(-?\d+?)(0{7,})", repr(value)):
            return f"{round_number[1]} * 10**{len(round_number[2])}".removeprefix("1 * ")
        return repr(value)


class Floats(_Number):
    name, type, prior = "float", float, 1.5
    hint_names = "float number real supportsfloat complex"
    fits = {"number": 0.7, "real": 1, "addable": 0.6, "ordered": 0.6, "convertible": 0.8}  # noqa: RUF012
    common = (0.0, 0.5, 1.0, 1.5, 2.5, 0.1, 0.25, 0.75, -1.5, -0.5, 3.7, 10.0, 12.345, 99.9)
    everyday_values = (0.25, 1.5, 2.5, 7.25, 19.99)
    round_numbers = (1.5, 0.5, 10.0, -1.5)
    offsets = (0, 0, 0, 0.5, -0.5, 0.01)
    steps = (1, 0.5, 0.1, 0.01, 0.0001)


class NonFiniteFloats(Kind):
    name = "extreme"

    def new(self, source: ValueSource, shape: Shape, depth: int) -> Call:
        return source.rng.choice(_NON_FINITE)


class ExactNumbers(LibraryKind):
    classes = ("decimal.Decimal", "fractions.Fraction")
    guessable = ("decimal.Decimal",)

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        if name == "Fraction":
            parts = parameter_like("numerator", 1, 2, -3), parameter_like("denominator", 2, 3, 4)
            return [library_call("Fraction({arguments})", "from fractions import Fraction", *parts)]
        # Allow ints too, so that a value can be negative or hit one of the code's thresholds.
        value = Parameter("value", one_of("2.50", "19.99", "0", "1", "0.25", "100").declare("int"))
        return [library_call("Decimal({0})", "from decimal import Decimal", value)]


def bounded_number(value: Any, kind: type, source: ValueSource) -> Any:
    """Convert to an int or a 12-digit float. Beyond `source.largest`, pick a small number."""
    if not abs(value) <= source.largest:
        value = source.rng.choice(Integers.common)
    return int(value) if kind is int else float(f"{value:.12g}")


def _scaled(scale: Scale, source: ValueSource, depth: int) -> int:
    """Draw a number for a larger input: an item, or at the top level a count or an index."""
    size, rng = scale.size, source.rng
    if depth or source.chance(0.2):
        return rng.randint(scale.low, scale.high)
    return rng.randint(*rng.choice(((size, size), (size, size), (1, size), (8, 40), (50, 3000))))


def _capped(number: Any) -> Any:
    """Clamp a number, since a huge int would overflow in arithmetic with floats."""
    return max(min(number, 10**150), -(10**150))


def _last_words(shape: Shape) -> set[str]:
    return {name.lower().rpartition("_")[2] for name in shape.names[:1]}


def _digits(number: float) -> tuple[int, int]:
    return len(repr(number)), len(repr(number).replace("0", ""))

"""Numbers. A subclass of `int` or `float` is written and compared as the plain number."""

import fractions
import math
from typing import Any

from ..expectation import NAN
from .base import Copier, Form, TooLarge, ValueWriter

_MAX_BITS = 600
"""The largest integer that the search compares, in bits."""


class IntegerForm(Form):
    classes, width = (int,), 4

    def write(self, value: int, writer: ValueWriter) -> str:
        writer.spend(value.bit_length() // 4)
        return int.__repr__(value)

    def snapshot(self, value: int, copier: Copier) -> int:
        if value.bit_length() > _MAX_BITS:
            raise TooLarge
        return int.__int__(value)


class FloatForm(Form):
    classes, width = (float,), 20

    def write(self, value: float, writer: ValueWriter) -> str:
        value = float.__float__(value)
        if writer.tolerant and math.isnan(value):
            writer.imports.add("import pytest")
            return NAN
        # A multiple of 1/64, such as 2.5, is exact in binary and needs no tolerance.
        if not writer.tolerant or math.isinf(value) or (abs(value) < 2**43 and value % 2**-6 == 0):
            return _exact(value)
        places = _places(value)
        rounded = float(f"{value:.{places + 3}g}")
        tolerance = f"rel=1e-{places}, abs=0" if abs(value) < 1e-6 else f"rel=1e-{places}"
        return _approx(repr(rounded if math.isfinite(rounded) else value), tolerance, writer)

    def snapshot(self, value: float, copier: Copier) -> float:
        return float.__float__(value)


class ComplexForm(Form):
    classes = (complex,)

    def write(self, value: complex, writer: ValueWriter) -> str:
        text = f"complex({_exact(value.real)}, {_exact(value.imag)})"
        return _approx(text, "rel=1e-9", writer) if writer.tolerant else text


class FractionForm(Form):
    classes = (fractions.Fraction,)

    def write(self, value: Any, writer: ValueWriter) -> str:
        return f"{writer.name(type(value))}({value.numerator}, {value.denominator})"


def is_close(expected: float, actual: float) -> bool:
    """Compare with twice a written test's tolerance, so any mismatch here fails that test too."""
    if math.isnan(expected):
        return isinstance(actual, float) and math.isnan(actual)
    tolerance = 2 * 10.0 ** -_places(expected)
    return abs(actual) < 1e308 and math.isclose(expected, actual, rel_tol=tolerance)


def _places(value: float) -> int:
    """The tolerance's exponent: 9 means `rel=1e-9`. pytest's default of 1e-6 would miss mutants."""
    return 9 if abs(value) < 1e6 else 12


def _exact(value: float) -> str:
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def _approx(text: str, tolerance: str, writer: ValueWriter) -> str:
    writer.imports.add("import pytest")
    return f"pytest.approx({text}, {tolerance})"

"""Sentinels, which the search passes for an argument that the code only stores or passes on."""

from typing import Any

from .base import Copier, Form, ValueWriter

SENTINEL_IMPORT = "from unittest.mock import sentinel"


class Sentinel:
    """A stricter substitute for `unittest.mock.sentinel.<name>`, used during the search.

    The real sentinel has a `name`, and accepts new attributes that would outlive the test. Code
    that relies on either fails on this class, so the search never writes a test that does.
    """

    __slots__ = ("_expression",)

    def __init__(self, expression: str) -> None:
        self._expression = expression

    def __eq__(self, other: object) -> bool:
        is_real = type(other).__module__ == "unittest.mock"
        return other is self or (is_real and repr(other) == self._expression)

    __hash__ = object.__hash__

    def __reduce__(self) -> str:
        return self._expression  # Copying returns the same object, as for a real sentinel.

    def __repr__(self) -> str:
        return "<sentinel at 0x000000>"  # Text with an address never becomes an expected value.


Sentinel.__name__ = "sentinel at 0x000000"  # Likewise for text that holds the class's name.


class SentinelForm(Form):
    classes = (Sentinel,)

    def is_singleton(self, value: Sentinel) -> bool:
        return True

    def write(self, value: Sentinel, writer: ValueWriter) -> str:
        writer.imports.add(SENTINEL_IMPORT)
        return value._expression

    def snapshot(self, value: Sentinel, copier: Copier) -> Any:
        return "sentinel", value._expression

"""The vacuity labels, which say what a test checks."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

Rule = Literal["card", "parser"]
Language = Literal["java", "python"]


class Label(StrEnum):
    REAL = "has_real_assert"
    TAUTOLOGICAL = "tautological_assert"
    NO_ASSERT = "no_assert"
    EMPTY = "empty"
    UNPARSED = "unparsed"
    """The part of the test that parses has no check, but the rest may have one."""

    @property
    def vacuous(self) -> bool:
        return self not in (Label.REAL, Label.UNPARSED)


def best(labels: Iterable[Label | None]) -> Label:
    """Combine the labels of a test's checks: one real check makes the test real."""
    found = Label.NO_ASSERT
    for label in labels:
        if label is Label.REAL:
            return label
        found = label or found
    return found

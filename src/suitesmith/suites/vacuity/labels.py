"""The words for what a test checks."""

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

    @property
    def vacuous(self) -> bool:
        return self is not Label.REAL


def best(labels: Iterable[Label | None]) -> Label:
    """One real check makes a test worth having, whatever stands beside it."""
    found = set(labels)
    return next((x for x in (Label.REAL, Label.TAUTOLOGICAL) if x in found), Label.NO_ASSERT)

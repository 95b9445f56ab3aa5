"""Mutants and their verdicts."""

from enum import StrEnum

from msgspec import Struct


class Mutant(Struct, frozen=True):
    """One change to a module: `replacement` in place of `source[start:end]`."""

    id: str
    category: str
    line: int
    start: int
    end: int
    replacement: str

    def apply(self, source: str) -> str:
        return source[: self.start] + self.replacement + source[self.end :]


class TaskMutants(Struct, frozen=True):
    id: str
    """The task's id."""
    mutants: list[Mutant]


class Verdict(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"
    NOT_COVERED = "not_covered"
    TIMED_OUT = "timed_out"
    CRASHED = "crashed"
    """The mutant broke importing or collection, or ended the process."""

    @property
    def caught(self) -> bool:
        """Whether this counts as a kill in a score."""
        return self not in (Verdict.SURVIVED, Verdict.NOT_COVERED)


class Judgement(Struct, frozen=True, omit_defaults=True):
    """A verdict, with the test and failure behind it."""

    verdict: Verdict
    test: str | None = None
    """The test that failed, or that was running when the mutant timed out or crashed."""
    reason: str = ""
    """The failure, as `Type: text`, or how the process ended."""
    covered_by: tuple[str, ...] = ()
    """The tests that run the changed statement."""
    at_import: bool = False
    """Whether the changed statement runs at import time, before any test."""

"""A graded reply: the suite that was made of it, the edits, and the kills."""

from typing import Literal

from msgspec import Struct

from suitesmith.records.mutant import Verdict

Level = Literal["written", "study", "repair", "search"]
Reason = Literal["unparsed", "reference_timeout", "reference_crash", "no_tests", "false_failure"]


class Change(Struct, frozen=True, omit_defaults=True):
    """One edit that the harness made to a suite."""

    kind: str
    test: str = ""
    before: str = ""
    """For a filled value, what the model expected. A difference may be a bug in the code."""
    after: str = ""


class Failure(Struct, frozen=True):
    test: str
    message: str


class Grounded(Struct, frozen=True, kw_only=True):
    """A reply turned into a suite whose expected values come from execution."""

    id: str
    level: Level
    valid: bool
    """Whether the whole reply passed as written; at level `study`, after the study's trimming."""
    grounded_valid: bool
    """Whether `suite` passes."""
    reason: Reason | None
    """Why `suite` is invalid."""
    suite: str
    truncated: bool = False
    tests: int = 0
    """Test cases that pytest collects from `suite`."""
    sites: int = 0
    """How many expected values execution could check."""
    sites_right: int = 0
    """How many of `sites` were right as written."""
    changes: tuple[Change, ...] = ()
    failures: tuple[Failure, ...] = ()
    """The tests of `suite` that still fail."""
    pass_rate: float | None = None
    """The share of cases that pass: of the reply at level `written`, and else of `suite`."""


class Grade(Grounded, frozen=True, kw_only=True):
    """A grounded suite and its kills."""

    mutants: int
    killed: int
    score: float
    """`killed / mutants`; 0 when the suite is invalid, and a meaningless 0 with no mutants."""
    verdicts: dict[str, Verdict]
    """By mutant id; empty when the suite is invalid."""
    uncounted: tuple[Failure, ...] = ()
    """Tests of `suite` that earn no kills, each with the reason."""
    line_coverage: float | None = None
    branch_coverage: float | None = None
    """The share of the function covered, if that was measured; 0 when the suite is invalid."""

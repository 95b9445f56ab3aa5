"""The records of a graded reply: the resulting suite, the edits made, and the mutants killed."""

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
    """The text before the edit. For a filled value, the model's guess, which may reveal a bug."""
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
    """The fraction of cases that pass: in the reply at level `written`, otherwise in `suite`."""


class Grade(Grounded, frozen=True, kw_only=True):
    mutants: int
    killed: int
    score: float
    """`killed / mutants`; 0 if the suite is invalid or there are no mutants."""
    verdicts: dict[str, Verdict]
    """Each mutant's verdict, by id; empty when the suite is invalid."""
    uncounted: tuple[Failure, ...] = ()
    """Tests of `suite` that earn no kills, each with the reason."""
    line_coverage: float | None = None
    branch_coverage: float | None = None
    """Both coverages are fractions: None if not measured, and 0 when the suite is invalid."""

"""What happened when pytest ran a suite."""

from typing import Any, Literal

from msgspec import Struct

from suitesmith.records.grade import Reason

Ending = Literal["finished", "timed_out", "crashed"]


class CaseResult(Struct, frozen=True):
    name: str
    """The pytest node id. For a suite given as text it omits the file: `TestA::test_b[1]`."""
    outcome: Literal["passed", "failed", "skipped"]
    """A pytest error counts as "failed", and an expected failure as "skipped"."""
    message: str = ""
    """The exception, as `Type: text`."""
    line: int | None = None
    """The innermost line of the test's own file that the exception passed through."""
    traceback: str = ""
    """The traceback as pytest formats it. Empty unless the job asked for tracebacks."""


class SuiteRun(Struct, frozen=True, kw_only=True):
    ending: Ending
    cases: tuple[CaseResult, ...] = ()
    error: str | None = None
    """Why collection or the process failed."""
    events: tuple[Any, ...] = ()
    """What a plugin emitted."""
    ends_cleanly: bool = False
    """In a project's baseline: whether pytest and Python also exited with no error or hang."""
    ending_problem: str | None = None
    unset_variables: dict[str, list[str]] = {}
    """In a project's baseline: the unset environment variables that each non-passing test read."""

    @property
    def names(self) -> list[str]:
        return [case.name for case in self.cases]

    @property
    def failed(self) -> list[CaseResult]:
        return [case for case in self.cases if case.outcome == "failed"]

    @property
    def reason(self) -> Reason | None:
        """Why the suite is invalid, or None when it passes."""
        if self.ending == "timed_out":
            return "reference_timeout"
        if self.ending == "crashed" or self.error is not None:
            return "reference_crash"
        if not self.cases:
            return "no_tests"
        return "false_failure" if self.failed else None

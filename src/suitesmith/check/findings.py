"""The results of `check`. Tests are named by node id, and paths are relative to the project."""

from typing import Literal

from msgspec import Struct

from suitesmith.records.mutant import Mutant

Kill = Literal["check", "crash", "hang", "unexpected pass"]
"""How a test kills a mutant. "unexpected pass" is a strict xfail that the mutant makes pass."""


class Failing(Struct, frozen=True):
    test: str
    line: int | None
    message: str
    """The exception, as `Type: text`."""
    expected: str | None = None
    actual: str | None = None
    raised_at: str | None = None
    """The innermost `path:line` in the traceback that belongs to the code under test."""
    xfail: str | None = None
    """The `xfail` marker's reason, if the test has one."""
    is_in_test: bool = True
    """False if the traceback has no frame in the test's file, as when a fixture is missing."""

    @property
    def contradicts_source(self) -> bool:
        """Whether the source disagrees with the test, rather than the test being broken."""
        is_check = self.message.startswith(("AssertionError", "Failed: DID NOT"))
        return (is_check and self.is_in_test) or bool(self.raised_at)


class Flaky(Struct, frozen=True):
    test: str
    line: int
    cause: str
    """What the test's outcome depends on, such as `hash seed`."""


class Unchecked(Struct, frozen=True):
    """A test function that checks nothing."""

    test: str
    line: int
    reason: str
    proven: bool
    """Whether the test provably can't fail a check, however the source changes."""


class MutantRow(Struct, frozen=True):
    """One mutant's row in the table of tests against mutants."""

    path: str
    mutant: Mutant
    caught: bool
    reached_by: tuple[str, ...]
    """The cases that run the mutated code."""
    at_import: bool
    """Whether the mutated code runs on import, and not inside one test."""
    kills: dict[str, Kill]
    accepted: bool = False

    @property
    def id(self) -> str:
        return f"{self.path}:{self.mutant.id}"

    @property
    def is_run(self) -> bool:
        return self.at_import or bool(self.reached_by)


class CheckReport(Struct, kw_only=True):
    error: str | None = None
    """Why no test could run."""
    cases: list[str] = []
    """The node ids of all the checked cases, in order."""
    skipped: list[str] = []
    failing: list[Failing] = []
    expected_failures: list[Failing] = []
    flaky: list[Flaky] = []
    unchecked: list[Unchecked] = []
    redundant: list[str] = []
    """Test functions that could all be deleted together without losing a kill."""
    sources: dict[str, str] = {}
    """The text of each file that was mutated."""
    table: list[MutantRow] = []
    functions_run: dict[str, dict[str, list[int]]] = {}
    """The first lines of the source functions that each case ran, by case and then by path."""

    @property
    def is_sound(self) -> bool:
        proven = any(found.proven for found in self.unchecked)
        return not (self.error or self.failing or self.flaky or proven)

    @property
    def set_aside(self) -> set[str]:
        """The cases that fail or are flaky, and so are not run against mutants."""
        return {found.test for found in self.failing} | {found.test for found in self.flaky}

    @property
    def missed(self) -> list[MutantRow]:
        return [row for row in self.table if not row.caught and not row.accepted]

    @property
    def killed(self) -> int:
        return sum(row.caught for row in self.table)

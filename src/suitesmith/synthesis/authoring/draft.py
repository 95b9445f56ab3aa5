"""A model's test file and what is known about it. It holds no secret, so prompts may quote it."""

from msgspec import Struct

from suitesmith.check.findings import Failing, MutantRow
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task


class SuiteDraft(Struct, kw_only=True):
    """A test file in progress. Test names omit the file: `TestA::test_b`, or `test_c[1]`."""

    task: Task
    mutants: list[Mutant]
    """The mutants that the existing tests miss."""
    covers_module: bool = True
    """Whether the file is to test the whole module. False if `mutants` are only some of its own."""
    is_calls_only: bool = False
    """The model wrote only calls, after the search, and execution gave their values."""
    suite: str = ""
    cases: int = 0
    error: str = ""
    """Why the last reply did not run."""
    fault: str = ""
    """An error on our side, not the model's. It stops the work on this module only."""
    note: str = ""
    """How the dialogue went, for the user."""

    problems: list[Failing] = []
    """The failing cases to ask the model about next."""
    functions_run: list[int] = []
    """The first line of each of the module's functions that `problems` run."""
    asked: dict[str, Failing] = {}
    """The failures that the model has been shown, by the case's name."""
    reasons: dict[str, str] = {}
    """By test function, the model's reason for saying that the code is wrong."""
    bugs: list[Failing] = []
    """The cases that are marked as strict expected failures."""
    dropped: dict[str, str] = {}
    """Why each dropped test or case was dropped, by its name."""

    missed: list[MutantRow] = []
    shown: list[str] = []
    """The ids of the mutants shown to the model so far. Prompts number them from 1."""
    equivalent: dict[str, str] = {}
    """By mutant id, the model's reason for saying that no test can kill it."""
    declined: set[str] = set()
    """The ids of the mutants that the model said to SKIP, or that change only wording."""
    fixes: set[str] = set()
    """The ids of the mutants that fix a suspected bug and break no test."""

    @property
    def path(self) -> str:
        """The test file's path in the project."""
        return self.task.test_path or "test_suitesmith.py"

    @property
    def to_show(self) -> list[MutantRow]:
        """The missed mutants to ask about next. It skips those that only a suspected bug's test
        reaches, since a test that killed them might lock the bug in."""
        doubtful = {f"{self.path}::{bug.test}" for bug in self.bugs}
        settled = {*self.shown, *self.declined}
        return [
            row
            for row in self.missed
            if row.mutant.id not in settled and not row.accepted
            if not (row.reached_by and doubtful.issuperset(row.reached_by))
        ]

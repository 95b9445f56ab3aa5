"""A model's test file and its check results. Secrets are removed, so prompts may quote it."""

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
    """Whether the file is to test the whole module. False if `mutants` is only a subset."""
    is_calls_only: bool = False
    """Whether the model wrote only calls, whose expected values came from running them."""
    suite: str = ""
    cases: int = 0
    error: str = ""
    """Why the last reply did not run."""
    harness_error: str = ""
    """An error in the harness, not in the reply. It stops the work on this module only."""
    note: str = ""
    """A summary of the dialogue, to show the user."""

    problems: list[Failing] = []
    """The failing cases to ask the model about next."""
    functions_run: list[int] = []
    """The first line number of each source function that the tests in `problems` execute."""
    asked: dict[str, Failing] = {}
    """The failures that the model has been shown, by the case's name."""
    reasons: dict[str, str] = {}
    """Maps a test function to the model's reason for calling its failure a bug in the source."""
    bugs: list[Failing] = []
    """The cases that are marked as strict expected failures."""
    dropped: dict[str, str] = {}
    """Maps the name of each dropped test or case to the reason."""

    missed: list[MutantRow] = []
    shown: list[str] = []
    """The ids of the mutants shown to the model so far. Prompts number them from 1."""
    equivalent: dict[str, str] = {}
    """Maps a mutant's id to the model's reason for saying that no test can kill it."""
    declined: set[str] = set()
    """The ids of mutants not worth a test: the model said SKIP, or only a message changes."""
    fixes: set[str] = set()
    """The ids of the mutants that fix a suspected bug and break no test."""

    @property
    def path(self) -> str:
        return self.task.test_path or "test_suitesmith.py"

    @property
    def to_show(self) -> list[MutantRow]:
        """The missed mutants to ask about next. Mutants that only xfail tests reach are skipped,
        since a test that killed them might assert the buggy behaviour."""
        doubtful = {f"{self.path}::{bug.test}" for bug in self.bugs}
        settled = {*self.shown, *self.declined}
        return [
            row
            for row in self.missed
            if row.mutant.id not in settled and not row.accepted
            if not (row.reached_by and doubtful.issuperset(row.reached_by))
        ]

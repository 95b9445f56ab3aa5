"""A model's test file, and all that is known of it. It holds no secret, so it may be quoted."""

from msgspec import Struct

from suitesmith.check.findings import Failing, MutantRow
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task


class Draft(Struct, kw_only=True):
    """Tests are named without their file: `TestA::test_b`, and `test_c[1]` for one case."""

    task: Task
    mutants: list[Mutant]
    """Those that the existing tests miss."""
    is_for_all: bool = True
    """False if `mutants` are only some of the module's."""
    is_calls: bool = False
    """The model wrote only calls, after the search, and execution gave their values."""
    suite: str = ""
    cases: int = 0
    error: str = ""
    """Why the last reply did not run."""
    fault: str = ""
    """What went wrong on our side. It ends the work on this module, and on no other."""
    note: str = ""
    """How the dialogue went, for the user."""

    problems: list[Failing] = []
    """The cases to ask about next."""
    functions_run: list[int] = []
    """The first lines of the module's functions that those run."""
    asked: dict[str, Failing] = {}
    """By case, the problem that the model has been shown."""
    reasons: dict[str, str] = {}
    """By test function, why the model holds the code to be wrong."""
    bugs: list[Failing] = []
    """The cases that are marked as strict expected failures."""
    dropped: dict[str, str] = {}
    """By test or case, the reason."""

    missed: list[MutantRow] = []
    shown: list[str] = []
    """The ids of the mutants that the model has been shown. It knows each by its place, from 1."""
    equivalent: dict[str, str] = {}
    """By id, why the model holds that no test can kill a mutant."""
    fixes: set[str] = set()
    """The ids of the mutants that mend a suspected bug and break no test."""

    @property
    def path(self) -> str:
        """Where the file runs."""
        return self.task.test_path or "test_suitesmith.py"

    @property
    def to_show(self) -> list[MutantRow]:
        """Code that only a suspected bug's test runs is not asked about, lest the bug be pinned."""
        doubtful = {f"{self.path}::{bug.test}" for bug in self.bugs}
        return [
            row
            for row in self.missed
            if row.mutant.id not in self.shown and not row.accepted
            if not (row.reached_by and doubtful.issuperset(row.reached_by))
        ]

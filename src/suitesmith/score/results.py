"""The results of `score`: each file's verdicts, and the totals."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from suitesmith.records.mutant import Judgement, Mutant, Verdict


class FileScore(Struct, frozen=True):
    path: str
    """The path from the project's root."""
    source: str
    judgements: list[tuple[Mutant, Judgement]]
    """The mutants that count towards the score, each with its judgement."""
    ignored: list[Mutant] = []
    """The mutants left out by `# pragma: no mutate`."""
    skipped: list[Mutant] = []
    """The mutants left out by `skip-calls` or `skip-categories`."""
    accepted: list[tuple[Mutant, str]] = []
    """Missed mutants that the user accepted, each with the reason. They don't count."""
    wrongly_accepted: list[Mutant] = []
    """Accepted mutants that the tests now catch. They count."""
    pending: list[Mutant] = []
    """The mutants that were not judged before the run was stopped."""
    equivalent: list[tuple[Mutant, str]] = []
    """Survivors that provably behave like the original code, with the reason. They don't count."""
    old_gaps: list[tuple[Mutant, Judgement]] = []
    """With `since`: misses in unchanged code that the base missed too. They don't count."""
    caught_before: dict[str, str] = {}
    """With `since`: misses in unchanged code that the base caught, as id -> killing test."""
    private: bool = False
    """Whether git ignores the file. If so, `source` and the mutants' text are blanked."""

    @property
    def verdicts(self) -> list[tuple[Mutant, Verdict]]:
        return [(mutant, judgement.verdict) for mutant, judgement in self.judgements]

    def id_of(self, mutant: Mutant) -> str:
        """The mutant's id prefixed with the path, which makes it unique in the project."""
        return f"{self.path}:{mutant.id}"


class Score(Struct, frozen=True):
    root: str
    files: list[FileScore]
    reused: int = 0
    """How many verdicts came from the cache, since nothing that the tests can read has changed."""
    left_out: dict[str, str] = {}
    """The files and folders under the source that were not mutated, each with the reason."""
    shard: tuple[int, int] | None = None
    """This shard's number, and the number of shards."""
    since: str | None = None
    notes: list[str] = []
    """Warnings for the report, such as accepted entries that have gone stale."""
    stopped: str = ""
    """If the run ended early, what it was doing, such as "judging mutants"."""
    conditions: dict[str, str] = {}
    """For a shard: digests of the run's inputs, which `merge` requires to match."""

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(verdict for file in self.files for _, verdict in file.verdicts)

    @property
    def percent(self) -> float | None:
        """The percentage of mutants that the tests caught, or None if there are no verdicts."""
        counts = self.counts
        caught = sum(count for verdict, count in counts.items() if verdict.caught)
        return 100 * caught / counts.total() if counts else None

    @property
    def partial(self) -> bool:
        return bool(self.stopped or self.pending)

    @property
    def pending(self) -> int:
        return sum(len(file.pending) for file in self.files)

    def missed(self) -> Iterator[tuple[FileScore, Mutant, Judgement]]:
        """The mutants that survived or that no test covers."""
        for file in self.files:
            for mutant, judgement in file.judgements:
                if not judgement.verdict.caught:
                    yield file, mutant, judgement


class Interrupted(KeyboardInterrupt):
    """A `KeyboardInterrupt` that carries the partial score."""

    def __init__(self, score: Score) -> None:
        self.score = score


def position_of(mutant: Mutant) -> tuple[int, int, str]:
    """The sort key for mutants in every report."""
    return mutant.start, mutant.end, mutant.id

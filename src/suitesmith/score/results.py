"""What `score` found."""

from collections import Counter

from msgspec import Struct

from suitesmith.records.mutant import Mutant, Verdict


class FileScore(Struct, frozen=True):
    path: str
    """From the project's root."""
    source: str
    verdicts: list[tuple[Mutant, Verdict]]
    ignored: list[Mutant]
    """Left out by `# pragma: no mutate`."""


class Score(Struct, frozen=True):
    root: str
    files: list[FileScore]
    reused: int
    """Verdicts kept from an earlier run, since no edit could affect them."""

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(verdict for file in self.files for _, verdict in file.verdicts)

    @property
    def percent(self) -> float | None:
        """The share of mutants that the tests caught; None without mutants."""
        counts = self.counts
        caught = sum(count for verdict, count in counts.items() if verdict.caught)
        return 100 * caught / counts.total() if counts else None

"""Finding the rows that resemble a task in the test split."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from suitesmith.corpus.overlap.index import Index, Overlap
from suitesmith.corpus.sieve import batched
from suitesmith.records.task import Task

T = TypeVar("T", bound=Task)


def leaks(
    rows: Iterable[T], test: Sequence[Task], overlaps: Iterable[Overlap]
) -> Iterator[tuple[T, str]]:
    """Yield each row that any of `overlaps` flags, with a note of the test task it resembles."""
    indexes: list[Index] = []
    for batch in batched(rows, 256):
        # Build the indexes on the first batch, since an index may load a model.
        indexes = indexes or [Index(test, overlap) for overlap in dict.fromkeys(overlaps)]
        searches = (index.search([row.source for row in batch]) for index in indexes)
        for row, *found in zip(batch, *searches, strict=True):
            if copies := [match for matches in found for match in matches if match.is_copy]:
                layers = ", ".join(dict.fromkeys(match.layer for match in copies))
                yield row, f"like {copies[0].id}, by {layers}"

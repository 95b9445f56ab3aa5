"""Recording which rows a stage keeps, and which it drops and why."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import msgspec

from suitesmith.errors import InputError
from suitesmith.progress import say
from suitesmith.records.files import atomic_write
from suitesmith.records.funnel import Dropped, Funnel
from suitesmith.records.jsonl import write_rows
from suitesmith.records.task import Task

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=1)]


class Sieve:
    """Writes a stage's kept and dropped rows to files, and counts them for its `Funnel`."""

    def __init__(self, out: Path, rejects: BinaryIO) -> None:
        self.counts: Counter[str] = Counter()
        self._out = out
        self._rejects = rejects
        self._kept = 0
        self._dropped: Counter[str] = Counter()
        self._first: dict[str, Dropped] = {}

    def drop(self, id: str, reason: str, detail: str = "") -> None:
        dropped = Dropped(id, reason, detail)
        self._dropped[reason] += 1
        self._first.setdefault(reason, dropped)
        self._rejects.write(msgspec.json.encode(dropped) + b"\n")

    def keep(self, rows: Iterable[Task], name: str = "rows", *, required: bool = True) -> None:
        """Write `rows`, a generator that may call `drop`. Raise if drops leave no training row."""
        self._kept += write_rows(self._out / f"{name}.jsonl", self._checked(rows, required))

    def _checked(self, rows: Iterable[Task], required: bool) -> Iterator[Task]:
        has_training_row = False
        for row in rows:
            has_training_row = has_training_row or getattr(row, "split", "train") == "train"
            yield row
        if required and self._dropped and not has_training_row:
            raise InputError(f"no rows are left. {self.explain()}")

    def explain(self) -> str:
        """List how many rows each filter dropped, with an example of each."""
        if not self._dropped:
            return "Its sources gave none."
        lines = ["Dropped by:"]
        for reason, count in self._dropped.most_common():
            first = self._first[reason]
            example = f"{first.id}: {first.detail}" if first.detail else first.id
            lines.append(f"  {reason}: {count:,}, such as {example}")
        return "\n".join(lines)

    @property
    def funnel(self) -> Funnel:
        return Funnel(
            read=self._kept + self._dropped.total(),
            kept=self._kept,
            dropped=dict(self._dropped.most_common()),
            counts=dict(sorted(self.counts.items())),
        )


@contextmanager
def sifting(out: Path) -> Iterator[Sieve]:
    """Open a `Sieve` on the folder `out`. On exit, print how many rows it kept and dropped."""
    with atomic_write(out / "dropped.jsonl") as rejects:
        sieve = Sieve(out, rejects)
        yield sieve
    funnel = sieve.funnel
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in funnel.dropped.items())
    say(f"kept {funnel.kept:,} of {funnel.read:,}" + (f"; dropped: {reasons}" if reasons else ""))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, size)), [])

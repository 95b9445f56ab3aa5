"""Removing copies of held-out and benchmark code, and reporting which detector found each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar, get_args

from suitesmith.corpus.markdown import code, table
from suitesmith.corpus.overlap.index import Index, Layer, Match, Overlap
from suitesmith.corpus.sieve import Sieve
from suitesmith.records.files import atomic_write
from suitesmith.records.task import Task

T = TypeVar("T", bound=Task)

_LISTED = 1000
"""The most rows in each list of the report. `dropped.jsonl` has every removal."""


class Decontamination:
    def __init__(self, settings: Overlap) -> None:
        self._settings = settings
        self._protected = self._checked = self._removed = self._reviewed = 0
        self._flagged: Counter[str] = Counter()
        self._alone: Counter[str] = Counter()
        self._removals: list[tuple[str, Match, str]] = []
        self._reviews: list[tuple[str, Match]] = []

    def clean(self, rows: Iterable[T], protected: Sequence[Task], sieve: Sieve) -> Iterator[T]:
        index = Index(protected, self._settings)
        self._protected = len(protected)
        for row, matches in index.with_matches(rows):
            self._checked += 1
            if copies := [match for match in matches if match.is_copy]:
                sieve.drop(row.id, "contaminated", self._record_removal(row, copies))
                continue
            if matches:
                self._reviewed += 1
                if self._reviewed <= _LISTED:
                    self._reviews.append((row.id, matches[0]))
            yield row

    def _record_removal(self, row: Task, copies: list[Match]) -> str:
        """Note the removal for the report, and return its reason."""
        layers = list(dict.fromkeys(match.layer for match in copies))
        self._flagged.update(layers)
        if len(layers) == 1:
            self._alone[layers[0]] += 1
        self._removed += 1
        if self._removed <= _LISTED:
            self._removals.append((row.id, copies[0], ", ".join(layers)))
        return f"like {copies[0].id}, by {', '.join(layers)}"

    def write_report(self, path: Path) -> None:
        on = {"ngram": self._settings.ngram, "embedding": self._settings.embedding, "review": None}
        layers = [layer for layer in get_args(Layer) if on.get(layer, True)]
        parts = [
            "# Decontamination",
            f"{self._checked:,} rows were checked against {self._protected:,} protected texts, "
            f"and {self._removed:,} were removed.",
            table(
                ["Layer", "Rows flagged", "By this layer alone"],
                [(layer, self._flagged[layer], self._alone[layer]) for layer in layers],
            ),
        ]
        if self._removals:
            rows = [(code(id), code(match.id), found) for id, match, found in self._removals]
            parts += [_title("Removed", self._removed), table(["Row", "Like", "Layers"], rows)]
        if self._reviews:
            near = [(code(id), code(match.id), match.similarity) for id, match in self._reviews]
            title = _title("Kept, but close enough to review", self._reviewed)
            parts += [title, table(["Row", "Like", "Cosine"], near)]
        with atomic_write(path) as file:
            file.write("\n\n".join(parts).encode() + b"\n")


def _title(text: str, count: int) -> str:
    return f"## {text}" + (f" (the first {_LISTED:,} of {count:,})" if count > _LISTED else "")

"""Finding the protected (held-out or benchmark) texts that some code may be a copy of.

Loose on purpose: a false alarm costs one row, and a miss spoils an evaluation.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from suitesmith.corpus.overlap.embedding import Embedder
from suitesmith.corpus.overlap.fingerprints import ShapeFingerprint, ngrams, shapes
from suitesmith.records.task import Task

Share = Annotated[float, Meta(gt=0, le=1)]
Layer = Literal["ngram", "ast_hash", "ast_jaccard", "embedding", "review"]


class Embedding(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str = "main"
    cosine: Share = 0.9
    review: Share = 0.8
    """Pairs with a similarity from this up to `cosine` are listed for review, but kept."""


class Overlap(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    ngram: Annotated[int, Meta(ge=1)] | None = 10
    """How many consecutive shared words mark a copy. Use None for files, whose headers repeat."""
    jaccard: Share = 0.85
    embedding: Embedding | None = None


class Match(Struct, frozen=True):
    id: str
    layer: Layer
    similarity: float = 1.0

    @property
    def flags(self) -> bool:
        return self.layer != "review"


class Index:
    """An inverted index of n-grams and fingerprints, so a query meets only likely matches."""

    def __init__(self, protected: Sequence[Task], settings: Overlap) -> None:
        self._settings = settings
        self._ids = [task.id for task in protected]
        self._by_ngram: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_hash: dict[str, list[str]] = defaultdict(list)
        self._shapes = [(task.id, shape) for task in protected for shape in shapes(task.source)]
        self._frequency = Counter(run for _, shape in self._shapes for run in shape.runs)
        self._by_run: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for task in protected:
            for ngram in self._ngrams(task.source):
                self._by_ngram[ngram].append(task.id)
        for place, (id, shape) in enumerate(self._shapes):
            self._by_hash[shape.hash].append(id)
            for run in self._rarest(shape):
                self._by_run[run].append(place)
        if settings.embedding and protected:
            from sklearn.neighbors import NearestNeighbors

            self._embedder = Embedder(settings.embedding.model, settings.embedding.revision)
            vectors = self._embedder.embed([task.source for task in protected])
            self._neighbours = NearestNeighbors(metric="cosine").fit(vectors)

    def search(self, sources: Sequence[str]) -> list[list[Match]]:
        """For each source, every match in every layer."""
        return [
            [*self._by_words(source), *self._by_shape(source), *near]
            for source, near in zip(sources, self._by_meaning(sources), strict=True)
        ]

    def _ngrams(self, source: str) -> set[tuple[str, ...]]:
        return set(ngrams(source, self._settings.ngram)) if self._settings.ngram else set()

    def _by_words(self, source: str) -> list[Match]:
        ids = {id for ngram in self._ngrams(source) for id in self._by_ngram.get(ngram, ())}
        return [Match(id, "ngram") for id in sorted(ids)]

    def _by_shape(self, source: str) -> Iterator[Match]:
        for shape in shapes(source):
            yield from (Match(id, "ast_hash") for id in self._by_hash.get(shape.hash, ()))
            places = {place for run in self._rarest(shape) for place in self._by_run.get(run, ())}
            for place in sorted(places):
                id, other = self._shapes[place]
                shared = len(shape.runs & other.runs)
                jaccard = shared / (len(shape.runs) + len(other.runs) - shared)
                if jaccard >= self._settings.jaccard:
                    yield Match(id, "ast_jaccard", round(jaccard, 2))

    def _rarest(self, shape: ShapeFingerprint) -> list[tuple[str, ...]]:
        """Prefix filtering: enough of the rarest n-grams that any Jaccard match must share one."""
        size = len(shape.runs)
        spare = size - math.floor(self._settings.jaccard * size)
        return sorted(shape.runs, key=lambda run: (self._frequency.get(run, 0), run))[: spare + 1]

    def _by_meaning(self, sources: Sequence[str]) -> list[list[Match]]:
        embedding = self._settings.embedding
        if not (embedding and self._ids and sources):
            return [[] for _ in sources]
        distances, places = self._neighbours.radius_neighbors(
            self._embedder.embed(sources),
            radius=1 - min(embedding.review, embedding.cosine),
            sort_results=True,
        )
        return [
            [
                Match(
                    self._ids[place],
                    "embedding" if 1 - distance >= embedding.cosine else "review",
                    round(1 - float(distance), 2),
                )
                for distance, place in zip(*found, strict=True)
            ]
            for found in zip(distances, places, strict=True)
        ]

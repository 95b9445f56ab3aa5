"""Finding the protected (held-out or benchmark) texts that some code may be a copy of.

Matching is loose on purpose: a false positive costs one row, but a miss spoils an evaluation.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, TypeVar

from msgspec import Meta, Struct

from suitesmith.corpus.overlap.embedding import Embedder
from suitesmith.corpus.overlap.fingerprints import ShapeFingerprint, shapes, word_ngrams
from suitesmith.corpus.sieve import Count, batched
from suitesmith.records.task import Task

T = TypeVar("T", bound=Task)

Share = Annotated[float, Meta(gt=0, le=1)]
Layer = Literal["ngram", "ast_hash", "ast_jaccard", "embedding", "review"]
"""The detector that found a match. `review` is an embedding match too weak to count as a copy."""


class Embedding(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str = "main"
    cosine: Share = 0.9
    review: Share = 0.8
    """Pairs with a similarity from this up to `cosine` are listed for review, but kept."""


class Overlap(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    ngram: Count | None = 10
    """How many consecutive shared words mark a copy. Use None for files, whose headers repeat."""
    jaccard: Share = 0.85
    embedding: Embedding | None = None


class Match(Struct, frozen=True):
    id: str
    layer: Layer
    similarity: float = 1.0

    @property
    def is_copy(self) -> bool:
        return self.layer != "review"


class Index:
    """An inverted index of n-grams and fingerprints, so a query compares only likely matches."""

    def __init__(self, protected: Sequence[Task], settings: Overlap) -> None:
        self._settings = settings
        self._ids = [task.id for task in protected]
        self._by_word_ngram: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._by_hash: dict[str, list[str]] = defaultdict(list)
        self._shapes = [(task.id, shape) for task in protected for shape in shapes(task.source)]
        self._frequency = Counter(gram for _, shape in self._shapes for gram in shape.ngrams)
        self._by_node_ngram: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for task in protected:
            for ngram in self._ngrams(task.source):
                self._by_word_ngram[ngram].append(task.id)
        for position, (id, shape) in enumerate(self._shapes):
            self._by_hash[shape.hash].append(id)
            for gram in self._rarest_ngrams(shape):
                self._by_node_ngram[gram].append(position)
        if settings.embedding and protected:
            from sklearn.neighbors import NearestNeighbors

            self._embedder = Embedder(settings.embedding.model, settings.embedding.revision)
            vectors = self._embedder.embed([task.source for task in protected])
            self._neighbours = NearestNeighbors(metric="cosine").fit(vectors)

    def search(self, sources: Sequence[str]) -> list[list[Match]]:
        """Return each source's matches, from every detector."""
        return [
            [*self._word_matches(source), *self._shape_matches(source), *near]
            for source, near in zip(sources, self._embedding_matches(sources), strict=True)
        ]

    def with_matches(self, tasks: Iterable[T]) -> Iterator[tuple[T, list[Match]]]:
        """Yield each task with its matches, searching a batch at a time."""
        for batch in batched(tasks, 256):
            yield from zip(batch, self.search([task.source for task in batch]), strict=True)

    def _ngrams(self, source: str) -> set[tuple[str, ...]]:
        return set(word_ngrams(source, self._settings.ngram)) if self._settings.ngram else set()

    def _word_matches(self, source: str) -> list[Match]:
        ids = {id for ngram in self._ngrams(source) for id in self._by_word_ngram.get(ngram, ())}
        return [Match(id, "ngram") for id in sorted(ids)]

    def _shape_matches(self, source: str) -> Iterator[Match]:
        for shape in shapes(source):
            yield from (Match(id, "ast_hash") for id in self._by_hash.get(shape.hash, ()))
            rarest = self._rarest_ngrams(shape)
            positions = {at for gram in rarest for at in self._by_node_ngram.get(gram, ())}
            for position in sorted(positions):
                id, other = self._shapes[position]
                shared = len(shape.ngrams & other.ngrams)
                jaccard = shared / (len(shape.ngrams) + len(other.ngrams) - shared)
                if jaccard >= self._settings.jaccard:
                    yield Match(id, "ast_jaccard", round(jaccard, 2))

    def _rarest_ngrams(self, shape: ShapeFingerprint) -> list[tuple[str, ...]]:
        """Prefix filtering: enough of the rarest n-grams that any Jaccard match must share one."""
        size = len(shape.ngrams)
        spare = size - math.floor(self._settings.jaccard * size)
        rarest_first = sorted(shape.ngrams, key=lambda gram: (self._frequency.get(gram, 0), gram))
        return rarest_first[: spare + 1]

    def _embedding_matches(self, sources: Sequence[str]) -> list[list[Match]]:
        embedding = self._settings.embedding
        if not (embedding and self._ids and sources):
            return [[] for _ in sources]
        distances, positions = self._neighbours.radius_neighbors(
            self._embedder.embed(sources),
            radius=1 - min(embedding.review, embedding.cosine),
            sort_results=True,
        )
        return [
            [
                Match(
                    self._ids[position],
                    "embedding" if 1 - distance >= embedding.cosine else "review",
                    round(1 - float(distance), 2),
                )
                for distance, position in zip(*found, strict=True)
            ]
            for found in zip(distances, positions, strict=True)
        ]

"""Batching and the reply cache, which both local back ends share."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from importlib.metadata import version
from typing import Protocol

from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError, require_extra
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Completion, Decoding, Request
from suitesmith.lm.tokens import ChatTokenizer, Encoded
from suitesmith.lm.weights import Weights
from suitesmith.progress import track

_LIBRARIES = {"transformers": ("torch", "transformers", "peft"), "mlx": ("mlx", "mlx_lm")}
_BATCHES_PER_CHUNK = 4


class Engine(Protocol):
    """A local model whose weights are loaded: `TorchEngine` or `MlxEngine`."""

    def write(self, drafts: Sequence[ReplyDraft]) -> Iterator[ReplyDraft]:
        """Generate every draft's tokens, and yield each as it finishes."""

    def loss(self, row: Encoded) -> float:
        """Return the cross-entropy, summed over the tokens of `row.target`."""


def load_engine(weights: Weights, backend: Backend) -> Engine:
    require_extra(backend.kind, *_LIBRARIES[backend.kind])
    if backend.kind == "mlx":
        from suitesmith.lm.backends.mlx import MlxEngine

        return MlxEngine(weights, backend)
    from suitesmith.lm.backends.torch import TorchEngine

    return TorchEngine(weights, backend)


def model_key(weights: Weights, backend: Backend) -> str:
    """A cache key for everything that affects a local model's output."""
    require_extra(backend.kind, *_LIBRARIES[backend.kind])
    return content_key(
        (weights.model, weights.revision, weights.adapter_revision or weights.adapter),
        (backend.kind, backend.dtype, backend.device, backend.batch_size),
        backend.from_pretrained,
        [version(library) for library in _LIBRARIES[backend.kind]],
        code_key(__name__),
    )


class LocalModel:
    """Generates and caches replies in chunks of a few batches.

    Floating-point rounding depends on which rows share a batch, and can change a token. So a chunk
    is cached whole, keyed by all its requests, and a resumed run matches an uninterrupted run.
    """

    def __init__(self, weights: Weights, backend: Backend) -> None:
        self.weights, self._backend = weights, backend
        self._model_key = model_key(weights, backend)

    @cached_property
    def _engine(self) -> Engine:
        return load_engine(self.weights, self._backend)

    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        if decoding.thinking and any(request.prefill for request in requests):
            raise InputError("a prefill leaves no room to think; turn one of them off")
        tokens = ChatTokenizer(self.weights, thinking=decoding.thinking)
        drafts = {request: ReplyDraft(request, decoding, tokens) for request in requests}
        done: dict[Request, Completion] = {}
        for _ in track(self._fill(drafts, decoding, done), "generating", total=len(drafts)):
            pass
        return [done[request] for request in requests]

    def _fill(
        self, drafts: dict[Request, ReplyDraft], decoding: Decoding, done: dict[Request, Completion]
    ) -> Iterator[object]:
        """Fill `done`, yielding once for each request so that the progress bar advances."""
        order = sorted(drafts, key=lambda r: (-len(drafts[r].prompt), drafts[r].prompt, r.seed))
        size = self._backend.batch_size * _BATCHES_PER_CHUNK
        with closing(Cache("replies", list[Completion])) as cache:
            for start in range(0, len(order), size):
                chunk = order[start : start + size]
                key = content_key(self._model_key, decoding, chunk)
                if (completions := cache.get(key)) is not None:
                    yield from chunk
                else:
                    engine, started = self._engine, time.monotonic()
                    yield from engine.write([drafts[r] for r in chunk if drafts[r].finish is None])
                    seconds_each = (time.monotonic() - started) / len(chunk)
                    completions = [drafts[request].completion(seconds_each) for request in chunk]
                    cache.put(key, completions)
                done.update(zip(chunk, completions, strict=True))

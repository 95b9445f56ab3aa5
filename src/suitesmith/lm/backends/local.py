"""What the back ends that run on this machine share: batching and the cache of replies."""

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
from suitesmith.lm.tokens import Encoded, Tokens
from suitesmith.lm.weights import Weights
from suitesmith.progress import track

_LIBRARIES = {"transformers": ("torch", "transformers", "peft"), "mlx": ("mlx", "mlx_lm")}
_BATCHES_IN_A_LOT = 4


class Engine(Protocol):
    """A model in memory."""

    def write(self, drafts: Sequence[ReplyDraft]) -> Iterator[ReplyDraft]:
        """Add tokens to every draft, and yield each as it finishes."""

    def loss(self, row: Encoded) -> float:
        """Cross-entropy, summed over the target."""


def load_engine(weights: Weights, backend: Backend) -> Engine:
    require_extra(backend.kind, *_LIBRARIES[backend.kind])
    if backend.kind == "mlx":
        from suitesmith.lm.backends.mlx import MlxEngine

        return MlxEngine(weights, backend)
    from suitesmith.lm.backends.torch import TorchEngine

    return TorchEngine(weights, backend)


def identity(weights: Weights, backend: Backend) -> str:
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
    """Generates and caches replies in lots, where a lot is a few batches of requests.

    Rounding depends on which rows share a batch, and sometimes changes a token. So a lot is cached
    whole, keyed by all its requests, and a resumed run matches an uninterrupted one.
    """

    def __init__(self, weights: Weights, backend: Backend) -> None:
        self.weights, self._backend = weights, backend
        self._identity = identity(weights, backend)

    @cached_property
    def _engine(self) -> Engine:
        return load_engine(self.weights, self._backend)

    def complete(self, requests: Sequence[Request], decoding: Decoding) -> list[Completion]:
        if decoding.thinking and any(request.prefill for request in requests):
            raise InputError("a prefill leaves no room to think; turn one of them off")
        tokens = Tokens(self.weights, thinking=decoding.thinking)
        drafts = {request: ReplyDraft(request, decoding, tokens) for request in requests}
        done: dict[Request, Completion] = {}
        for _ in track(self._fill(drafts, decoding, done), "generating", total=len(drafts)):
            pass
        return [done[request] for request in requests]

    def _fill(
        self, drafts: dict[Request, ReplyDraft], decoding: Decoding, done: dict[Request, Completion]
    ) -> Iterator[object]:
        """Fill `done`, yielding once for each request."""
        order = sorted(drafts, key=lambda r: (-len(drafts[r].prompt), drafts[r].prompt, r.seed))
        size = self._backend.batch_size * _BATCHES_IN_A_LOT
        with closing(Cache("replies", list[Completion])) as cache:
            for start in range(0, len(order), size):
                lot = order[start : start + size]
                key = content_key(self._identity, decoding, lot)
                if (completions := cache.get(key)) is not None:
                    yield from lot
                else:
                    engine, started = self._engine, time.monotonic()
                    yield from engine.write([drafts[r] for r in lot if drafts[r].finish is None])
                    share = (time.monotonic() - started) / len(lot)
                    completions = [drafts[request].completion(share) for request in lot]
                    cache.put(key, completions)
                done.update(zip(lot, completions, strict=True))

"""The mlx-lm back end."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import mlx.core as mx
import numpy as np
from mlx import nn
from mlx.utils import tree_unflatten
from mlx_lm.generate import BatchGenerator
from mlx_lm.models.cache import make_prompt_cache
from mlx_lm.tuner.lora import LoRALinear
from mlx_lm.utils import load_model

from suitesmith.errors import InputError, SetupError
from suitesmith.lm.adapters import (
    PROBE,
    LoraAdapter,
    Matrix,
    check_effect,
    load_adapter,
    projection_key,
)
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.tokens import Encoded
from suitesmith.lm.weights import Weights, fetch


class MlxEngine:
    def __init__(self, weights: Weights, backend: Backend) -> None:
        self._batch_size = backend.batch_size
        adapter = load_adapter(weights)
        self.model = load_base(weights, backend)
        if adapter is not None:
            before = self.logits(PROBE)
            adapter.check_fit(projections(self.model), weights)
            layers = add_lora(self.model, list(adapter.factors), adapter.rank, adapter.scale)
            set_factors(layers, adapter)
            self.model.eval()
            check_effect(before, self.logits(PROBE), weights)

    def write(self, drafts: Sequence[ReplyDraft]) -> Iterator[ReplyDraft]:
        if not drafts:
            return
        generator = BatchGenerator(
            self.model,
            completion_batch_size=self._batch_size,
            prefill_batch_size=min(self._batch_size, 8),
        )
        with closing(generator):
            shared = self._shared_prompts(drafts)
            caches = [copy.deepcopy(shared.get(tuple(draft.prompt))) for draft in drafts]
            uids = generator.insert(
                [
                    d.prompt[-1:] if cache else d.prompt
                    for d, cache in zip(drafts, caches, strict=True)
                ],
                [draft.limit for draft in drafts],
                caches=caches,
                samplers=[_sampler(draft) for draft in drafts],
            )
            by_uid = dict(zip(uids, drafts, strict=True))
            while responses := generator.next_generated():
                for response in responses:
                    draft = by_uid[response.uid]
                    draft.add(response.token)
                    if draft.finish:
                        yield draft
                        if response.finish_reason is None:
                            generator.remove([response.uid])

    def _shared_prompts(self, drafts: Sequence[ReplyDraft]) -> dict[tuple[int, ...], Any]:
        """For each prompt that several drafts share, the KV cache of all but its last token."""
        caches = {}
        for prompt, count in Counter(tuple(draft.prompt) for draft in drafts).items():
            if count > 1 and len(prompt) > 1:
                caches[prompt] = cache = make_prompt_cache(self.model)
                self.model(mx.array([prompt[:-1]]), cache=cache)
                mx.eval([layer.state for layer in cache])
        return caches

    def loss(self, row: Encoded) -> float:
        return float(target_loss(self.model, row))

    def logits(self, tokens: Sequence[int]) -> Matrix:
        return np.array(self.model(mx.array([list(tokens)]))[0].astype(mx.float32))


def load_base(weights: Weights, backend: Backend) -> Any:
    _use_device(backend.device)
    try:
        model, _ = load_model(fetch(weights.model, weights.revision))
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"mlx-lm cannot load {weights.model}: {error}") from None
    if backend.dtype != "auto":
        model.set_dtype(getattr(mx, backend.dtype))
    elif mx.default_device() == mx.cpu:
        model.set_dtype(mx.float32)
    return model


def _use_device(device: str) -> None:
    """Set mlx's default device, which applies to the whole process."""
    gpus = {"cuda": mx.cuda.is_available(), "mps": mx.metal.is_available()}
    if not gpus.get(device, True):
        raise SetupError(f"the device is set to {device}, which mlx cannot find here")
    mx.set_default_device(mx.gpu if device != "cpu" and any(gpus.values()) else mx.cpu)


def projections(model: Any) -> dict[str, tuple[int, int]]:
    """The (outputs, inputs) of each linear module in the model's layers, by `projection_key`."""
    shapes = {}
    for name, module in model.named_modules():
        if isinstance(module, nn.Linear | nn.QuantizedLinear) and (key := projection_key(name)):
            outputs, inputs = module.weight.shape  # Quantised weights are packed in 32-bit words.
            shapes[key] = (outputs, inputs * 32 // getattr(module, "bits", 32))
    return shapes


def add_lora(
    model: Any, keys: Sequence[str], rank: int, scale: float, dropout: float = 0.0
) -> dict[str, Any]:
    """Freeze the model, add fresh LoRA layers, and return them by `projection_key`."""
    model.freeze()
    modules = {projection_key(name): (name, module) for name, module in model.named_modules()}
    layers = {
        key: LoRALinear.from_base(modules[key][1], r=rank, dropout=dropout, scale=scale)
        for key in keys
    }
    model.update_modules(tree_unflatten([(modules[key][0], layers[key]) for key in keys]))
    return layers


def set_factors(layers: dict[str, Any], adapter: LoraAdapter) -> None:
    for key, (a, b) in adapter.factors.items():
        layers[key].update({"lora_a": mx.array(a.T), "lora_b": mx.array(b.T)})


def target_loss(model: Any, row: Encoded) -> mx.array:
    """Return the cross-entropy, summed over the tokens of `row.target`."""
    logits = model(mx.array([row.prompt + row.target[:-1]]))[0, -len(row.target) :]
    return nn.losses.cross_entropy(logits.astype(mx.float32), mx.array(row.target), reduction="sum")


def _sampler(draft: ReplyDraft) -> Callable[[mx.array], mx.array]:
    def choose(scores: mx.array) -> mx.array:
        if not draft.temperature:
            return scores.argmax(-1)
        probs = mx.softmax(scores.astype(mx.float32) / draft.temperature, -1)
        if draft.top_p < 1:
            ranked = -mx.sort(-probs, -1)
            last = ((ranked.cumsum(-1) < draft.top_p)[:, :-1]).sum(-1, keepdims=True)
            probs *= probs >= mx.take_along_axis(ranked, last, -1)
        cumulative = probs.cumsum(-1)
        return (cumulative < draft.draw() * cumulative[:, -1:]).sum(-1).astype(mx.uint32)

    return choose

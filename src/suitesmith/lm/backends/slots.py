"""Keys and values for a batch whose rows come and go, and attention that reads them in place.

The start that all prompts share is computed and stored once. Each row keeps the rest of its
tokens in a slot, unpadded. transformers calls us through its attention interface, so the rest of
the model is its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

_NAME = "suitesmith_slots"
_GROWTH = 64
"""Tokens by which the slots grow when one is full."""


def fits_slots(config: Any) -> bool:
    """Whether every layer is plain causal attention."""
    plain = config.model_type in ("llama", "mistral", "qwen2", "qwen3")
    return plain and getattr(config, "sliding_window", None) is None


@contextmanager
def attending_to_slots(model: Any) -> Iterator[None]:
    usual, model.config._attn_implementation = model.config._attn_implementation, _NAME
    try:
        yield
    finally:
        model.config._attn_implementation = usual


class Slots:
    """The first `len(lengths)` slots are in use. Keys and values are stacked, keys first."""

    def __init__(self, model: Any, size: int, shared: Sequence[int]) -> None:
        self._model, self._lengths = model, list[int]()
        config, self._start = model.config, len(shared)
        heads, width = config.num_key_value_heads, model.get_decoder().layers[0].self_attn.head_dim
        like = {"dtype": model.dtype, "device": model.device}
        layers = range(config.num_hidden_layers)
        self._shared = [torch.zeros(2, heads, 0, width, **like) for _ in layers]
        self._own = [torch.zeros(2, size, heads, 0, width, **like) for _ in layers]
        if shared:
            self._shared = self._read(shared, 0)

    def admit(self, tokens: Sequence[int], twin: int | None) -> None:
        """Fill the next slot with `tokens`, which the slot `twin` may already begin with."""
        slot, length = len(self._lengths), len(tokens)
        self._lengths.append(length)
        self._make_room(length)
        if twin is not None:
            self._copy(twin, slot, length)
        elif tokens:
            for own, new in zip(self._own, self._read(tokens, self._start), strict=True):
                own[:, slot, :, :length] = new

    def release(self, slot: int) -> None:
        """Move the last row into `slot`."""
        last = len(self._lengths) - 1
        if slot != last:
            self._copy(last, slot, self._lengths[last])
        self._lengths[slot] = self._lengths[last]
        self._lengths.pop()

    def step(self, tokens: Sequence[int]) -> Tensor:
        """Add one token to every row, and return the logits of the next."""
        rows, span, device = len(tokens), max(self._lengths) + 1, self._model.device
        self._make_room(span)
        ends = torch.tensor(self._lengths, device=device)
        each = torch.arange(rows, device=device)
        unused = (torch.arange(span, device=device) > ends[:, None])[:, None, None]

        def attend(layer: int, query: Tensor, new: Tensor) -> Tensor:
            own, (shared_keys, shared_values) = self._own[layer], self._shared[layer]
            own[:, each, :, ends] = new[:, :, :, 0].transpose(0, 1)
            keys, values = own[:, :rows, :, :span]
            # The queries that share a key head stand in for a sequence, so no key is repeated.
            query = query.reshape(rows, keys.shape[1], -1, query.shape[-1])
            on_shared = torch.einsum("rhqd,hkd->rhqk", query, shared_keys)
            on_own = (query @ keys.mT).masked_fill_(unused, -torch.inf)
            shares = torch.cat([on_shared, on_own], -1).softmax(-1, torch.float32).to(query.dtype)
            mixed = torch.einsum("rhqk,hkd->rhqd", shares[..., : self._start], shared_values)
            mixed = mixed + shares[..., self._start :] @ values
            return mixed.reshape(rows, 1, -1, query.shape[-1])

        self._lengths = [length + 1 for length in self._lengths]
        ids = torch.tensor(tokens, device=device)
        return self._run(ids[:, None], self._start + ends[:, None], attend)

    def _read(self, tokens: Sequence[int], start: int) -> list[Tensor]:
        """Each layer's keys and values for `tokens`, which follow the `start` shared ones."""
        positions = torch.arange(start + len(tokens), device=self._model.device)
        visible = positions <= positions[start:, None]
        found = []

        def attend(layer: int, query: Tensor, new: Tensor) -> Tensor:
            found.append(new[:, 0])
            keys, values = torch.cat([self._shared[layer][:, None], new], dim=-2)
            return scaled_dot_product_attention(
                query, keys, values, attn_mask=visible, scale=1.0, enable_gqa=True
            ).transpose(1, 2)

        self._run(torch.tensor([tokens], device=positions.device), positions[None, start:], attend)
        return found

    def _run(self, ids: Tensor, positions: Tensor, attend: Any) -> Tensor:
        logits: Tensor = self._model(
            input_ids=ids, position_ids=positions, use_cache=False, logits_to_keep=1, attend=attend
        ).logits
        return logits[:, -1]

    def _make_room(self, length: int) -> None:
        if (missing := length - self._own[0].shape[-2]) > 0:
            for layer, own in enumerate(self._own):
                self._own[layer] = pad(own, (0, 0, 0, missing + _GROWTH))

    def _copy(self, source: int, target: int, length: int) -> None:
        for own in self._own:
            own[:, target, :, :length] = own[:, source, :, :length]


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: None, **options: Any
) -> tuple[Tensor, None]:
    scaled = query * options["scaling"]
    return options["attend"](module.layer_idx, scaled, torch.stack([key, value])), None


AttentionInterface.register(_NAME, _attention)

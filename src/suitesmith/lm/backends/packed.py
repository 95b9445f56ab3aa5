"""A forward pass over rows of any lengths, laid end to end with no padding.

Each row has its own KV cache, which attention reads in place. Only attention is replaced, through
transformers' `AttentionInterface`; the rest of the model is unchanged.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

_NAME = "suitesmith_packed"
_LOCAL_ATTENTION = ("sliding_window", "attention_chunk_size")
_ATTENTION_EXTRAS = ("sliding_window", "softcap", "s_aux")
"""Attention arguments that some architectures use, and packed attention doesn't support."""
_TOLERANCE = {torch.float32: 0.001, torch.bfloat16: 0.1, torch.float16: 0.1}
"""By dtype, the error allowed in packed logits, as a share of the logits' standard deviation."""

_checked: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()


def can_pack(model: Any) -> bool:
    """Whether the model is on the CPU and every layer has plain causal attention.

    The config must say so, and a packed trial run must reproduce the model's usual logits. On a
    GPU, an attention call for each row would cost more than packing saves.
    """
    config = model.config
    kinds = getattr(config, "layer_types", None)
    if kinds is None:
        plain = not any(getattr(config, key, None) for key in _LOCAL_ATTENTION)
    else:
        plain = set(kinds) <= {"attention", "full_attention"}
    if not (plain and model.device.type == "cpu" and model.is_backend_compatible()):
        return False
    if model not in _checked:
        _checked[model] = _packing_agrees(model)
    return _checked[model]


@torch.no_grad()
def _packing_agrees(model: Any) -> bool:
    """Check that a row fed in two steps, packed beside another row, gets its usual logits."""
    tokens, other = [11, 12, 13, 14], [21, 22, 23]
    usual = model(input_ids=torch.tensor([tokens]), use_cache=False).logits[0].float()
    try:
        cache = KvCache(model, len(tokens))
        start = forward(
            model, [RowInput(KvCache(model, len(other)), other, 1), RowInput(cache, tokens[:3], 3)]
        )
        end = forward(model, [RowInput(cache, tokens[3:], 1)])
    except (AttributeError, IndexError, RuntimeError, TypeError, ValueError):
        return False  # Packed attention doesn't support this model's shapes or arguments.
    error = (torch.cat([start[1], end[0]]).float() - usual).std()
    return bool(error <= _TOLERANCE[model.dtype] * usual.std())


def kv_shape(config: Any) -> tuple[int, int]:
    """The number of key-value heads in a layer, and the width of each."""
    heads = config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return getattr(config, "num_key_value_heads", None) or heads, width


class KvCache:
    """The KV cache of a row's first `length` tokens. Lower `length` to roll it back."""

    def __init__(self, model: Any, capacity: int) -> None:
        heads, width = kv_shape(model.config)
        shape = (model.config.num_hidden_layers, 2, 1, heads, capacity, width)
        self.store = torch.empty(shape, dtype=model.dtype)
        self.length = 0

    def copy(self, other: "KvCache", length: int) -> None:
        self.store[..., :length, :] = other.store[..., :length, :]
        self.length = length


class RowInput(NamedTuple):
    cache: KvCache
    tokens: Sequence[int]
    logits_to_keep: int
    """How many of the last `tokens` need logits."""


def forward(model: Any, inputs: Sequence[RowInput]) -> Sequence[Tensor]:
    """Run each row's tokens, extend its KV cache, and return its last `logits_to_keep` logits."""
    counts = [len(row.tokens) for row in inputs]
    spans = [range(row.cache.length, row.cache.length + len(row.tokens)) for row in inputs]
    ends = zip(accumulate(counts), inputs, strict=True)
    kept = [index for end, row in ends for index in range(end - row.logits_to_keep, end)]
    group = model.config.num_attention_heads // kv_shape(model.config)[0]
    attentions = [
        _row_attention(row.cache, span, group) for row, span in zip(inputs, spans, strict=True)
    ]

    def attend(layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        # Grouped-query attention: stack the `group` query heads that share a KV head as one
        # sequence, so that each key is read once.
        stacked = torch.unflatten(query, 1, (-1, group)).transpose(2, 3).flatten(2, 3)
        queries = torch.split(stacked, [count * group for count in counts], dim=2)
        fresh = torch.split(torch.stack([key, value]), counts, dim=3)
        outputs = [
            attention(layer, q, new, scale)
            for attention, q, new in zip(attentions, queries, fresh, strict=True)
        ]
        return torch.unflatten(torch.cat(outputs, 2), 2, (-1, group)).transpose(1, 2).flatten(2, 3)

    usual, model.config._attn_implementation = model.config._attn_implementation, _NAME
    try:
        logits: Tensor = model(
            input_ids=torch.tensor([[token for row in inputs for token in row.tokens]]),
            position_ids=torch.tensor([[position for span in spans for position in span]]),
            logits_to_keep=torch.tensor(kept),
            use_cache=False,
            attend=attend,
        ).logits[0]
    finally:
        model.config._attn_implementation = usual
    for row, span in zip(inputs, spans, strict=True):
        row.cache.length = span.stop
    return torch.split(logits, [row.logits_to_keep for row in inputs])


def _row_attention(cache: KvCache, span: range, group: int) -> Callable[..., Tensor]:
    """Build one row's attention for the positions in `span`. All layers reuse its tensor views."""
    known = cache.store[..., : span.stop, :]
    keys, values = known[:, 0].unbind(), known[:, 1].unbind()
    new_slots = known[..., span.start :, :].unbind()
    causal = torch.full((len(span), span.stop), -torch.inf, dtype=known.dtype).triu(span.start + 1)
    mask = causal.repeat_interleave(group, 0)

    def attend(layer: int, query: Tensor, new: Tensor, scale: float) -> Tensor:
        new_slots[layer].copy_(new)
        return scaled_dot_product_attention(query, keys[layer], values[layer], mask, scale=scale)

    return attend


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    attend: Callable[..., Tensor],
    scaling: float,
    **others: object,
) -> tuple[Tensor, None]:
    if any(others.get(key) is not None for key in _ATTENTION_EXTRAS):
        raise NotImplementedError("only plain causal attention can be packed")
    return attend(module.layer_idx, query, key, value, scaling), None


AttentionInterface.register(_NAME, _attention)

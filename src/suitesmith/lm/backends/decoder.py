"""Decoding with a transformers model.

On a CPU, both the number of forward passes and the number of tokens in each are costly. So there
the packed path (see `packed.py`) reuses shared prompt prefixes, uses no padding, and saves passes
by guessing tokens ahead (prompt-lookup speculative decoding). Other devices and architectures use
transformers' `generate`.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import psutil
import torch
from transformers import LogitsProcessorList, StoppingCriteriaList

from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.packed import KvCache, RowInput, can_pack, forward, kv_shape

_GUESSES = ((24, 8), (12, 4), (2, 2), (1, 1))
"""Pairs of (tokens matched, tokens to guess ahead), longest match first."""
_MAX_PREFILL_TOKENS = 1024
"""No more drafts join a forward pass once it has this many prompt tokens. This bounds memory."""
_WORTH_WAITING = 32
"""Delay a draft by a step if it could then copy more than this many extra KV cache tokens."""
_MEMORY_SHARE = 0.25
"""The KV cache's share of total device memory. Using free memory would make batch sizes vary."""


def write(model: Any, drafts: Sequence[ReplyDraft], batch_size: int) -> Iterator[ReplyDraft]:
    """Generate each draft to its end. Fastest if they are sorted by prompt length, then prompt."""
    if not drafts:
        return
    batch_size = min(batch_size, len(drafts), _rows_that_fit(model, drafts))
    if can_pack(model):
        yield from _write_packed(model, drafts, batch_size)
    else:
        for start in range(0, len(drafts), batch_size):
            yield from _write_padded(model, drafts[start : start + batch_size])


@torch.inference_mode()
def _write_packed(model: Any, drafts: Sequence[ReplyDraft], size: int) -> Iterator[ReplyDraft]:
    """Decode with continuous batching: drafts join when there is room and leave when done."""
    waiting = deque(drafts)
    active: dict[ReplyDraft, KvCache] = {}
    latest: tuple[list[int], KvCache] | None = None
    while waiting or active:
        joined = 0
        while waiting and len(active) < size and joined < _MAX_PREFILL_TOKENS:
            draft = waiting[0]
            # Copy the KV cache of the prefix shared with the previous prompt, once it is computed.
            shared = _common_length(latest[0], draft.prompt[:-1]) if latest else 0
            if latest and shared > latest[1].length + _WORTH_WAITING:
                break
            active[waiting.popleft()] = cache = KvCache(model, len(draft.prompt) + draft.limit)
            if latest:
                cache.copy(latest[1], min(shared, latest[1].length))
            latest, joined = (draft.prompt, cache), joined + len(draft.prompt) - cache.length
        guesses = [_guess_for(draft) for draft in active]
        inputs = [
            RowInput(
                cache, (draft.prompt + draft.written)[cache.length :] + guessed, len(guessed) + 1
            )
            for (draft, cache), guessed in zip(active.items(), guesses, strict=True)
        ]
        for draft, guessed, rows in zip(list(active), guesses, forward(model, inputs), strict=True):
            # The logits after a guessed token are valid only if the model chose that token too.
            for logits, expected in zip(rows, [*guessed, None], strict=True):
                draft.add(_choose(logits, draft))
                if draft.finish or draft.written[-1] != expected:
                    break
            active[draft].length = len(draft.prompt) + len(draft.written) - 1
            if draft.finish:
                del active[draft]
                yield draft


def _guess_for(draft: ReplyDraft) -> list[int]:
    if draft.one_call:  # Sampled arguments seldom repeat the prompt, so guesses would be wasted.
        return []
    return guess(draft.prompt + draft.written)[: draft.limit - len(draft.written) - 1]


def guess(tokens: list[int]) -> list[int]:
    """Guess the next tokens: copy what followed the current suffix when it last appeared.

    Tests often repeat earlier tests and the source. A wrong guess wastes compute, so a short match
    gets only a short guess.
    """
    text = "".join(map(chr, tokens))  # As a string, so that `rfind` can search it.
    for matched, length in _GUESSES:
        if len(text) > matched and (found := text.rfind(text[-matched:], 0, -1)) >= 0:
            return tokens[found + matched : found + matched + length]
    return []


def _common_length(first: list[int], second: list[int]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _write_padded(model: Any, drafts: Sequence[ReplyDraft]) -> Sequence[ReplyDraft]:
    """Decode one padded batch with transformers' `generate`, which suits any architecture."""

    def force_choice(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not drafts[0].temperature:
            return logits
        chosen = [[_choose(row, draft)] for row, draft in zip(logits, drafts, strict=True)]
        masked = torch.full_like(logits, -torch.inf)
        return masked.scatter(1, torch.tensor(chosen, device=logits.device), 0.0)

    def finished(so_far: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        for draft, token in zip(drafts, so_far[:, -1].tolist(), strict=True):
            if draft.finish is None:
                draft.add(token)
        return torch.tensor([draft.finish is not None for draft in drafts], device=model.device)

    limit = min(draft.limit for draft in drafts)
    if len(drafts) > 1 and limit < max(draft.limit for draft in drafts):
        # Token limits differ only when a long prompt nears the context size. A batch runs until its
        # last row ends, which could overflow the context, so decode the drafts one at a time.
        return [done for draft in drafts for done in _write_padded(model, [draft])]
    model.generate(
        **_padded(model, [draft.prompt for draft in drafts]),
        **_shared_prompts(model, drafts),
        max_new_tokens=limit,
        logits_processor=LogitsProcessorList([force_choice]),
        stopping_criteria=StoppingCriteriaList([finished]),
    )
    return drafts


def _padded(model: Any, prompts: Sequence[Sequence[int]]) -> dict[str, Any]:
    """Arguments for a greedy `generate` that never stops by itself."""
    width = max(map(len, prompts))
    ids = [[0] * (width - len(prompt)) + list(prompt) for prompt in prompts]
    mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
    return {
        "input_ids": torch.tensor(ids, device=model.device),
        "attention_mask": torch.tensor(mask, device=model.device),
        "do_sample": False,
        "use_cache": True,
        "eos_token_id": None,
    }


def _shared_prompts(model: Any, drafts: Sequence[ReplyDraft]) -> dict[str, Any]:
    """If prompts repeat, prefill a KV cache with each distinct prompt, less its last token."""
    starts = [tuple(draft.prompt[:-1]) for draft in drafts]
    distinct = list(dict.fromkeys(starts))
    if len(distinct) == len(starts) or not all(distinct):
        return {}
    output = model.generate(
        **_padded(model, distinct), max_new_tokens=1, return_dict_in_generate=True
    )
    output.cache.reorder_cache(torch.tensor([*map(distinct.index, starts)], device=model.device))
    return {"cache": output.cache}


def _choose(logits: torch.Tensor, draft: ReplyDraft) -> int:
    """Pick the next token: greedily, or by top-p sampling with the draft's own RNG."""
    if not draft.temperature:
        return int(logits.argmax())
    probs = (logits.float() / draft.temperature).softmax(0)
    if draft.top_p < 1:
        ranked = probs.sort(descending=True).values
        last_kept = (ranked.cumsum(0) < draft.top_p)[:-1].sum()
        probs = probs * (probs >= ranked[last_kept])
    cumulative = probs.cumsum(0)
    return int((cumulative < draft.draw() * cumulative[-1]).sum())


def _rows_that_fit(model: Any, drafts: Sequence[ReplyDraft]) -> int:
    config = model.config.get_text_config()
    width = math.prod(kv_shape(config))
    longest = max(len(draft.prompt) + draft.limit for draft in drafts)
    row_bytes = 2 * config.num_hidden_layers * width * longest * model.dtype.itemsize
    if model.device.type == "cuda":
        memory = torch.cuda.get_device_properties(model.device).total_memory
    else:
        memory = psutil.virtual_memory().total
    return max(1, int(memory * _MEMORY_SHARE // row_bytes))

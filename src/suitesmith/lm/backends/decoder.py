"""Decoding with a transformers model.

On a CPU, each step reads all the weights, and each token in it costs arithmetic. So the packed path
computes no token twice, uses no padding, and saves steps by guessing tokens ahead (prompt-lookup
speculative decoding). Other devices and architectures go through `generate`.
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

from suitesmith.lm.backends.draft import Draft
from suitesmith.lm.backends.packed import Feed, Past, can_pack, forward, key_shape

_GUESSES = ((24, 8), (12, 4), (2, 2), (1, 1))
"""After a match of so many tokens, guess so many."""
_PROMPT_TOKENS = 1024
"""Drafts stop joining a step beyond this, which bounds its memory."""
_WORTH_WAITING = 32
"""A draft waits a step for a shared prompt if that saves computing more tokens than this."""
_MEMORY_SHARE = 0.25
"""Of the device's memory, for keys and values. A share of the total, so that runs agree."""


def write(model: Any, drafts: Sequence[Draft], batch_size: int) -> Iterator[Draft]:
    """Finish every draft. Drafts of about one length, with equal prompts together, go fastest."""
    if not drafts:
        return
    batch_size = min(batch_size, len(drafts), _rows_that_fit(model, drafts))
    if can_pack(model):
        yield from _write_packed(model, drafts, batch_size)
    else:
        for start in range(0, len(drafts), batch_size):
            yield from _write_padded(model, drafts[start : start + batch_size])


@torch.inference_mode()
def _write_packed(model: Any, drafts: Sequence[Draft], size: int) -> Iterator[Draft]:
    """Drafts join as there is room, and leave as they finish."""
    waiting = deque(drafts)
    active: dict[Draft, Past] = {}
    latest: tuple[list[int], Past] | None = None
    while waiting or active:
        joined = 0
        while waiting and len(active) < size and joined < _PROMPT_TOKENS:
            draft = waiting[0]
            # What its prompt shares with the one before is copied, once that has been computed.
            shared = _common_length(latest[0], draft.prompt[:-1]) if latest else 0
            if latest and shared > latest[1].length + _WORTH_WAITING:
                break
            active[waiting.popleft()] = past = Past(model, len(draft.prompt) + draft.limit)
            if latest:
                past.copy(latest[1], min(shared, latest[1].length))
            latest, joined = (draft.prompt, past), joined + len(draft.prompt) - past.length
        guesses = [_guess_for(draft) for draft in active]
        feeds = [
            Feed(past, (draft.prompt + draft.written)[past.length :] + guessed, len(guessed) + 1)
            for (draft, past), guessed in zip(active.items(), guesses, strict=True)
        ]
        for draft, guessed, rows in zip(list(active), guesses, forward(model, feeds), strict=True):
            # Logits that follow a guess hold only if the model chose the guess itself.
            for logits, expected in zip(rows, [*guessed, None], strict=True):
                draft.add(_choose(logits, draft))
                if draft.finish or draft.written[-1] != expected:
                    break
            active[draft].length = len(draft.prompt) + len(draft.written) - 1
            if draft.finish:
                del active[draft]
                yield draft


def _guess_for(draft: Draft) -> list[int]:
    if draft.one_call:  # Sampled arguments seldom repeat the prompt, so guesses would be wasted.
        return []
    return guess(draft.prompt + draft.written)[: draft.limit - len(draft.written) - 1]


def guess(tokens: list[int]) -> list[int]:
    """What followed the last time that `tokens` ended so. Tests repeat themselves and the code.

    A wrong guess costs its arithmetic, so a short match earns only a short guess.
    """
    text = "".join(map(chr, tokens))
    for matched, length in _GUESSES:
        if len(text) > matched and (found := text.rfind(text[-matched:], 0, -1)) >= 0:
            return tokens[found + matched : found + matched + length]
    return []


def _common_length(first: list[int], second: list[int]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _write_padded(model: Any, drafts: Sequence[Draft]) -> Sequence[Draft]:
    """Any architecture, through `generate`."""

    def force_choice(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        if not drafts[0].temperature:
            return logits
        chosen = [[_choose(row, draft)] for row, draft in zip(logits, drafts, strict=True)]
        nothing = torch.full_like(logits, -torch.inf)
        return nothing.scatter(1, torch.tensor(chosen, device=logits.device), 0.0)

    def finished(so_far: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        for draft, token in zip(drafts, so_far[:, -1].tolist(), strict=True):
            if draft.finish is None:
                draft.add(token)
        return torch.tensor([draft.finish is not None for draft in drafts], device=model.device)

    limit = min(draft.limit for draft in drafts)
    if len(drafts) > 1 and limit < max(draft.limit for draft in drafts):
        # Padding would carry the longest prompt past the end of the context.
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


def _shared_prompts(model: Any, drafts: Sequence[Draft]) -> dict[str, Any]:
    """If prompts repeat, a cache of all but their last tokens, with each computed once."""
    starts = [tuple(draft.prompt[:-1]) for draft in drafts]
    distinct = list(dict.fromkeys(starts))
    if len(distinct) == len(starts) or not all(distinct):
        return {}
    output = model.generate(
        **_padded(model, distinct), max_new_tokens=1, return_dict_in_generate=True
    )
    output.cache.reorder_cache(torch.tensor([*map(distinct.index, starts)], device=model.device))
    return {"cache": output.cache}


def _choose(logits: torch.Tensor, draft: Draft) -> int:
    if not draft.temperature:
        return int(logits.argmax())
    chances = (logits.float() / draft.temperature).softmax(0)
    if draft.top_p < 1:
        ranked = chances.sort(descending=True).values
        chances = chances * (chances >= ranked[(ranked.cumsum(0) < draft.top_p)[:-1].sum()])
    cumulative = chances.cumsum(0)
    return int((cumulative < draft.draw() * cumulative[-1]).sum())


def _rows_that_fit(model: Any, drafts: Sequence[Draft]) -> int:
    config = model.config.get_text_config()
    width = math.prod(key_shape(config))
    longest = max(len(draft.prompt) + draft.limit for draft in drafts)
    row = 2 * config.num_hidden_layers * width * longest * model.dtype.itemsize
    if model.device.type == "cuda":
        memory = torch.cuda.get_device_properties(model.device).total_memory
    else:
        memory = psutil.virtual_memory().total
    return max(1, int(memory * _MEMORY_SHARE // row))

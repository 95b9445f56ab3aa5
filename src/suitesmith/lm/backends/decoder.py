"""Decoding with a transformers model.

On a CPU, `generate` spends most of its time on padding, on rows that have finished, and on
copying keys and values. For the architectures that `slots` serves, none of that is done here.
"""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import psutil
import torch
from transformers import LogitsProcessorList, StoppingCriteriaList

from suitesmith.lm.backends.draft import Draft
from suitesmith.lm.backends.slots import Slots, attending_to_slots, fits_slots

_MEMORY_SHARE = 0.25
"""Of the device's memory, for keys and values. A share of the total, so that runs agree."""


def write(model: Any, drafts: Sequence[Draft], batch_size: int) -> Iterator[Draft]:
    """Finish every draft. Drafts of about one length, with equal prompts together, go fastest."""
    if not drafts:
        return
    batch_size = min(batch_size, len(drafts), _rows_that_fit(model, drafts))
    if fits_slots(model.config):
        with attending_to_slots(model):
            yield from _write_in_slots(model, drafts, batch_size)
    else:
        for start in range(0, len(drafts), batch_size):
            yield from _write_padded(model, drafts[start : start + batch_size])


@torch.no_grad()
def _write_in_slots(model: Any, drafts: Sequence[Draft], size: int) -> Iterator[Draft]:
    """A draft that finishes gives its slot to the next one that waits."""
    # The last token of a prompt is fed with the batch, and yields the first token of the reply.
    shared = os.path.commonprefix([draft.prompt[:-1] for draft in drafts])  # noqa: RUF071
    slots = Slots(model, size, list(shared))
    waiting = deque(drafts)
    active: list[Draft] = []
    while waiting or active:
        while waiting and len(active) < size:
            draft = waiting.popleft()
            twin = next((i for i, other in enumerate(active) if other.prompt == draft.prompt), None)
            slots.admit(draft.prompt[len(shared) : -1], twin)
            active.append(draft)
        logits = slots.step([(draft.written or draft.prompt)[-1] for draft in active])
        for draft, token in zip(active, _choose(logits, active).tolist(), strict=True):
            draft.add(token)
        for index in reversed(range(len(active))):
            if active[index].finish:
                yield active[index]
                slots.release(index)
                active[index] = active[-1]
                active.pop()


def _write_padded(model: Any, drafts: Sequence[Draft]) -> Sequence[Draft]:
    """Any architecture, through `generate`."""
    width = max(len(draft.prompt) for draft in drafts)
    gaps = [[0] * (width - len(draft.prompt)) for draft in drafts]
    ids = [gap + draft.prompt for gap, draft in zip(gaps, drafts, strict=True)]
    mask = [gap + [1] * (width - len(gap)) for gap in gaps]

    def force_choice(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        chosen = _choose(logits, drafts)[:, None]
        return torch.full_like(logits, -torch.inf).scatter(1, chosen, 0.0)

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
        input_ids=torch.tensor(ids, device=model.device),
        attention_mask=torch.tensor(mask, device=model.device),
        max_new_tokens=limit,
        do_sample=False,
        use_cache=True,
        eos_token_id=None,
        logits_processor=LogitsProcessorList([force_choice]),
        stopping_criteria=StoppingCriteriaList([finished]),
    )
    return drafts


def _choose(logits: torch.Tensor, drafts: Sequence[Draft]) -> torch.Tensor:
    if not (temperature := drafts[0].temperature):
        return logits.argmax(-1)
    cumulative = (logits.float() / temperature).softmax(-1).cumsum(-1)
    draws = torch.tensor([[draft.draw()] for draft in drafts], device=logits.device)
    return (cumulative < draws * cumulative[:, -1:]).sum(-1)


def _rows_that_fit(model: Any, drafts: Sequence[Draft]) -> int:
    config = model.config.get_text_config()
    heads = config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    width *= getattr(config, "num_key_value_heads", None) or heads
    longest = max(len(draft.prompt) + draft.limit for draft in drafts)
    row = 2 * config.num_hidden_layers * width * longest * model.dtype.itemsize
    if model.device.type == "cuda":
        memory = torch.cuda.get_device_properties(model.device).total_memory
    else:
        memory = psutil.virtual_memory().total
    return max(1, int(memory * _MEMORY_SHARE // row))

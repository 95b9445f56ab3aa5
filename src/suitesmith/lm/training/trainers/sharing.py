"""Scoring several replies to one prompt, with the prompt computed once.

The two replies of a DPO pair, or the samples of a GRPO group, share a prompt, which is most of each
row. By itself, TRL would run the model and its LM head over the whole of every row.
"""

from functools import wraps
from typing import Any

from torch import Tensor
from torch.nn.functional import pad

from suitesmith.lm.training.trainers.batches import NO_LOSS


def share_prompts(model: Any) -> None:
    """Patch `model.forward` to compute a batch's common prefix once.

    The model must have plain causal attention, and a trainer must have given it TRL's fused head.
    """
    original = model.forward

    @wraps(original)
    def forward(input_ids: Tensor, **given: Any) -> Any:
        fused = given.get("fused_lm_head")
        shared = _shared_length(input_ids, given["attention_mask"], given["labels"]) if fused else 0
        if not shared:
            return original(input_ids=input_ids, **given)
        past = model.base_model(input_ids=input_ids[:1, :shared], use_cache=True).cache
        past.batch_repeat_interleave(len(input_ids))
        rest = {"labels": given["labels"][:, shared:], "cache": past}
        output = original(input_ids=input_ids[:, shared:], **given | rest)
        for name, value in output.items():
            if value.dim() == 2:  # A per-token output, so pad it back to full length.
                output[name] = pad(value, (shared, 0))
        return output

    model.forward = forward


def _shared_length(ids: Tensor, mask: Tensor, labels: Tensor) -> int:
    """Count the leading tokens that all rows share and that predict no token in the loss."""
    alike = ((ids == ids[0]) & mask.bool()).all(0)[:-1] & (labels[:, 1:] == NO_LOSS).all(0)
    return int(alike.cumprod(0).sum())

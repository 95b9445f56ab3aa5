"""Collating training rows into tensors for supervised training.

Several replies to one prompt can share a sequence, so that the prompt is computed once. The prompt
is branch 0, and each reply is a further branch that attends only to the prompt and to itself.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from suitesmith.lm.tokens import Encoded
from suitesmith.lm.training.job import TrainingRow

NO_LOSS = -100
_PADDING = {"input_ids": 0, "labels": NO_LOSS, "weights": 0, "positions": 0, "branches": 0}


def collate(rows: Sequence[TrainingRow], share_prompt: bool) -> dict[str, Tensor]:
    """Make a right-padded batch. `share_prompt` needs a model with plain causal attention."""
    groups = [list(zip(row.replies, row.weights, strict=True)) for row in rows]
    if not share_prompt:
        groups = [[pair] for group in groups for pair in group]
    sequences = [_sequence(group) for group in groups]
    return {
        key: pad_sequence([s[key] for s in sequences], batch_first=True, padding_value=padding)
        for key, padding in _PADDING.items()
    }


def model_inputs(batch: dict[str, Tensor], dtype: torch.dtype) -> dict[str, Tensor]:
    """Build the model's inputs. The last token is dropped, since it has no next one to predict."""
    ids, branches = batch["input_ids"][:, :-1], batch["branches"][:, :-1]
    if branches.max() <= 1:  # With one reply per row, the default causal mask is right.
        return {"input_ids": ids}
    keys, queries = branches[:, None, :], branches[:, :, None]
    visible = ((keys == 0) | (keys == queries)).tril()
    mask = torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, -torch.inf)
    return {
        "input_ids": ids,
        "position_ids": batch["positions"][:, :-1],
        "attention_mask": mask[:, None],
    }


def _sequence(replies: Sequence[tuple[Encoded, float]]) -> dict[str, Tensor]:
    """Lay out the prompt, then a branch for each reply. Each branch repeats the prompt's last
    token, which predicts the reply's first."""
    *shared, last = replies[0][0].prompt
    columns = [(token, NO_LOSS, 0.0, position, 0) for position, token in enumerate(shared)]
    for branch, (reply, weight) in enumerate(replies, 1):
        columns.append((last, NO_LOSS, 0.0, len(shared), branch))
        numbered = enumerate(reply.target, len(shared) + 1)
        columns += [(token, token, weight, position, branch) for position, token in numbered]
    return dict(zip(_PADDING, map(torch.tensor, zip(*columns, strict=True)), strict=True))

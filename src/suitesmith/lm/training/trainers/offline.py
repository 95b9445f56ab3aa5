"""TRL's trainers for replies that are known beforehand, fed with our own tokens."""

from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from suitesmith.lm.tokens import Tokens
from suitesmith.lm.training.job import Job
from suitesmith.lm.training.trainers.arguments import arguments
from suitesmith.lm.training.trainers.sharing import NO_LOSS


class _WeightedTrainer(SFTTrainer):  # type: ignore[misc]
    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Each row's loss times its weight, over the count of target tokens in the whole step."""
        labels = inputs["labels"][:, 1:]
        # Logits are dear, and the prompt needs none.
        kept = labels.shape[1] - int((labels != NO_LOSS).any(0).int().argmax())
        # Padding is on the right, where no real token looks, so no attention mask is needed.
        logits = model(
            input_ids=inputs["input_ids"][:, :-1], logits_to_keep=kept, use_cache=False
        ).logits
        losses = cross_entropy(
            logits[:, -kept:].flatten(0, 1).float(), labels[:, -kept:].flatten(), reduction="none"
        )
        total = (losses.view(-1, kept).sum(1) * inputs["weight"]).sum()
        return total / num_items_in_batch * self.accelerator.num_processes


class _TokenisedDpoTrainer(DPOTrainer):  # type: ignore[misc]
    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


def sft_trainer(job: Job, model: Any, tokens: Tokens) -> Any:
    rows = [
        {
            "input_ids": row.chosen.prompt + row.chosen.target,
            "labels": [NO_LOSS] * len(row.chosen.prompt) + row.chosen.target,
            "weight": row.target.weight,
        }
        for row in job.rows
    ]
    own = {"max_length": None, "dataset_kwargs": {"skip_prepare_dataset": True}}
    return _WeightedTrainer(
        **arguments(job, model, tokens, SFTConfig, **own),
        train_dataset=Dataset.from_list(rows).select(job.order()),
        data_collator=_collate,
    )


def dpo_trainer(job: Job, model: Any, tokens: Tokens) -> Any:
    """The reference is the same model with its adapter switched off."""
    rows = [
        {
            "prompt_ids": row.chosen.prompt,
            "chosen_ids": row.chosen.target,
            "rejected_ids": row.rejected.target,
        }
        for row in job.rows
        if row.rejected
    ]
    own = {"max_length": None, "beta": job.training.beta, "loss_type": ["sigmoid"]}
    return _TokenisedDpoTrainer(
        **arguments(job, model, tokens, DPOConfig, **own),
        train_dataset=Dataset.from_list(rows).select(job.order()),
    )


def _collate(rows: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
    def padded(key: str, value: int) -> torch.Tensor:
        tensors = [torch.tensor(row[key]) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value)

    return {
        "input_ids": padded("input_ids", 0),
        "labels": padded("labels", NO_LOSS),
        "weight": torch.tensor([row["weight"] for row in rows]),
    }

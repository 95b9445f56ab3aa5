"""TRL's SFT and DPO trainers, fed with rows that are already tokenised."""

from typing import Any

from datasets import Dataset
from torch.nn.functional import cross_entropy
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from suitesmith.lm.backends.packed import can_pack
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import TrainingJob
from suitesmith.lm.training.trainers.arguments import arguments
from suitesmith.lm.training.trainers.batches import NO_LOSS, collate, model_inputs


class _WeightedTrainer(SFTTrainer):  # type: ignore[misc]
    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """The weighted sum of the replies' losses, divided by the whole step's target tokens."""
        labels = inputs["labels"][:, 1:]
        # Compute logits only from the first target token on, since they are costly.
        kept = labels.shape[1] - int((labels != NO_LOSS).any(0).int().argmax())
        given = model_inputs(inputs, self.model.dtype)
        logits = model(**given, logits_to_keep=kept, use_cache=False).logits
        losses = cross_entropy(
            logits[:, -kept:].flatten(0, 1).float(), labels[:, -kept:].flatten(), reduction="none"
        )
        total = (losses.view(-1, kept) * inputs["weights"][:, -kept:]).sum()
        return total / num_items_in_batch * self.accelerator.num_processes


class _TokenisedDpoTrainer(DPOTrainer):  # type: ignore[misc]
    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


def sft_trainer(job: TrainingJob, model: Any, tokens: ChatTokenizer) -> Any:
    """Make the SFT trainer. Its data set holds only indices into `job.rows`."""
    share_prompt = can_pack(model.get_base_model())
    extra = {"max_length": None, "dataset_kwargs": {"skip_prepare_dataset": True}}
    return _WeightedTrainer(
        **arguments(job, model, tokens, SFTConfig, **extra),
        train_dataset=Dataset.from_dict({"row": job.order()}),
        data_collator=lambda batch: collate([job.rows[x["row"]] for x in batch], share_prompt),
    )


def dpo_trainer(job: TrainingJob, model: Any, tokens: ChatTokenizer) -> Any:
    """Make the DPO trainer. The reference model is `model` with its adapter switched off."""
    rows = [
        {
            "prompt_ids": row.replies[0].prompt,
            "chosen_ids": row.replies[0].target,
            "rejected_ids": row.rejected.target,
        }
        for row in job.rows
        if row.rejected
    ]
    extra = {"max_length": None, "beta": job.training.beta, "loss_type": ["sigmoid"]}
    return _TokenisedDpoTrainer(
        **arguments(job, model, tokens, DPOConfig, **extra),
        train_dataset=Dataset.from_list(rows).select(job.order()),
    )

"""TRL's GRPO trainer, using our own prompt tokens and stopping rules."""

import os
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any

from datasets import Dataset
from msgspec.structs import replace
from trl import GRPOConfig, GRPOTrainer

from suitesmith.lm.backends.decoder import write
from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import TrainingJob, TrainingRow
from suitesmith.lm.training.trainers.arguments import arguments


def grpo_trainer(
    job: TrainingJob,
    model: Any,
    tokens: ChatTokenizer,
    reward: Callable[[TrainingRow, Sequence[str]], list[float]],
) -> Any:
    """Make the GRPO trainer. Its prompts are row indices, and `rollout` builds the real ones."""
    sampling = job.training.sampling
    decoding = replace(job.decoding, temperature=sampling.temperature)

    def rollout(prompts: list[str], trainer: Any) -> dict[str, Any]:
        seed = job.seed(trainer.state.global_step, trainer.accelerator.process_index)
        drafts = [
            ReplyDraft(replace(job.rows[int(row)].request, seed=seed + index), decoding, tokens)
            for index, row in enumerate(prompts)
        ]
        if trainer.use_vllm:
            logprobs = write_with_vllm(trainer, drafts)
        else:
            model.eval()
            list(write(model, drafts, job.backend.batch_size))
            model.train()
            logprobs = None
        return {
            "prompt_ids": [draft.prompt for draft in drafts],
            "completion_ids": [draft.written for draft in drafts],
            "logprobs": logprobs,
            "reply": [draft.completion().text for draft in drafts],
        }

    def mutation_score(prompts: list[str], reply: list[str], **_: Any) -> list[float]:
        group = sampling.samples
        return [
            value
            for start in range(0, len(prompts), group)
            for value in reward(job.rows[int(prompts[start])], reply[start : start + group])
        ]

    extra = {
        "per_device_train_batch_size": job.training.batch_size * sampling.samples,
        "num_generations": sampling.samples,
        "temperature": sampling.temperature,
        "top_p": decoding.top_p,
        "max_completion_length": decoding.max_new_tokens,
        "shuffle_dataset": False,
        "disable_dropout": True,  # The suites were sampled without dropout.
        "beta": 0.0,
    }
    # Fill the last step by cycling the rows, as TRL would drop a partial one.
    order = islice(cycle(job.order()), job.steps * job.rows_per_step)
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    return GRPOTrainer(
        **arguments(job, model, tokens, GRPOConfig, **extra),
        train_dataset=Dataset.from_dict({"prompt": [str(row) for row in order]}),
        reward_funcs=mutation_score,
        rollout_func=rollout,
    )


def write_with_vllm(trainer: Any, drafts: Sequence[ReplyDraft]) -> list[list[float]]:
    """Finish the drafts with TRL's vLLM client, and give the log-probability of each token kept."""
    _, replies, logprobs, *_ = trainer.vllm_generation.generate(
        prompts=[draft.prompt for draft in drafts],
        images=None,
        num_generations=trainer.num_generations,
    )
    for draft, reply in zip(drafts, replies, strict=True):
        for token in reply:
            if draft.finish is None:
                draft.add(token)
        draft.finish = draft.finish or "length"
    return [
        [top[0] for top in own[: len(draft.written)]]
        for draft, own in zip(drafts, logprobs, strict=True)
    ]

"""TRL's GRPO, with our decoder to sample suites and their mutation score as the reward."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any

import msgspec
from datasets import Dataset
from msgspec.structs import replace
from trl import GRPOConfig, GRPOTrainer

from suitesmith.lm.backends.decoder import write
from suitesmith.lm.backends.draft import Draft
from suitesmith.lm.tokens import Tokens
from suitesmith.lm.training.job import Job
from suitesmith.lm.training.reward import MutationReward
from suitesmith.lm.training.trainers.arguments import arguments
from suitesmith.sandbox import Sandbox


@contextmanager
def grpo_trainer(job: Job, model: Any, tokens: Tokens) -> Iterator[Any]:
    """TRL's prompts are only indices of the job's rows, as the rollout makes the real ones."""
    sampling = job.training.sampling
    decoding = replace(job.decoding, temperature=sampling.temperature)

    def rollout(prompts: list[str], trainer: Any) -> dict[str, Any]:
        seed = job.seed(trainer.state.global_step, trainer.accelerator.process_index)
        drafts = [
            Draft(replace(job.rows[int(row)].request, seed=seed + index), decoding, tokens)
            for index, row in enumerate(prompts)
        ]
        model.eval()
        list(write(model, drafts, job.backend.batch_size))
        model.train()
        return {
            "prompt_ids": [draft.prompt for draft in drafts],
            "completion_ids": [draft.written for draft in drafts],
            "logprobs": None,
            "reply": [draft.completion().text for draft in drafts],
        }

    def mutation_score(prompts: list[str], reply: list[str], **_: Any) -> list[float]:
        rows = (job.rows[int(row)] for row in prompts)
        return [reward.score(row.target, text) for row, text in zip(rows, reply, strict=True)]

    own = {
        "per_device_train_batch_size": job.training.batch_size * sampling.samples,
        "num_generations": sampling.samples,
        "temperature": sampling.temperature,
        "max_completion_length": decoding.max_new_tokens,
        "shuffle_dataset": False,
        "disable_dropout": True,  # The suites were sampled without it.
        "beta": 0.0,
    }
    # TRL would drop a last step that is not full.
    order = islice(cycle(job.order()), job.steps * job.rows_per_step)
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    sandbox = msgspec.convert(job.sandbox, Sandbox)
    with MutationReward(level=sampling.level, mutants=sampling.mutants, sandbox=sandbox) as reward:
        yield GRPOTrainer(
            **arguments(job, model, tokens, GRPOConfig, **own),
            train_dataset=Dataset.from_dict({"prompt": [str(row) for row in order]}),
            reward_funcs=mutation_score,
            rollout_func=rollout,
        )

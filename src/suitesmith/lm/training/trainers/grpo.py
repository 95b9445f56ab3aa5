"""TRL's GRPO, with our decoder to sample and mutants to give the reward.

A sample is a whole suite, rewarded with its mutation score. With a calls-only prompt it is one
call, rewarded with its own part of the score of its group: credit call by call.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any

import msgspec
from datasets import Dataset
from msgspec.structs import replace
from trl import GRPOConfig, GRPOTrainer

from suitesmith.lm.backends.decoder import write
from suitesmith.lm.backends.draft import Draft
from suitesmith.lm.calls import call_in
from suitesmith.lm.kills import credits, kills_by_call
from suitesmith.lm.tokens import Tokens
from suitesmith.lm.training.job import Job, Row
from suitesmith.lm.training.judge import training_mutants
from suitesmith.lm.training.reward import MutationReward
from suitesmith.lm.training.trainers.arguments import arguments
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox


@contextmanager
def grpo_trainer(job: Job, model: Any, tokens: Tokens) -> Iterator[Any]:
    """A GRPO trainer. Its prompts are only row indices, since the rollout builds the real ones."""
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
        return [
            value
            for start in range(0, len(prompts), sampling.samples)
            for value in reward(job.rows[int(prompts[start])], reply[start:][: sampling.samples])
        ]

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
    with _group_reward(job) as reward:
        yield GRPOTrainer(
            **arguments(job, model, tokens, GRPOConfig, **own),
            train_dataset=Dataset.from_dict({"prompt": [str(row) for row in order]}),
            reward_funcs=mutation_score,
            rollout_func=rollout,
        )


@contextmanager
def _group_reward(job: Job) -> Iterator[Callable[[Row, Sequence[str]], list[float]]]:
    """A function that gives the rewards of all the samples for one row."""
    sampling, sandbox = job.training.sampling, msgspec.convert(job.sandbox, Sandbox)

    def by_call(row: Row, replies: Sequence[str]) -> list[float]:
        calls = [call_in(reply, row.request, row.target) for reply in replies]
        mutants = training_mutants(row.target, sampling.mutants)
        kills = kills_by_call(
            runner, row.target, [*filter(None, calls)][: sampling.max_calls], mutants
        )
        # Scaled so that the mean, which is what TRL logs, is the score of the calls together.
        return [credit * len(calls) for credit in credits(calls, kills, len(mutants))]

    if job.rows[0].request.one_call:
        with Runner(sandbox) as runner:
            yield by_call
    else:
        with MutationReward(
            level=sampling.level,
            mutants=sampling.mutants,
            max_calls=sampling.max_calls,
            right_values=sampling.right_values,
            sandbox=sandbox,
        ) as score:
            yield lambda row, replies: [score.score(row.target, reply) for reply in replies]

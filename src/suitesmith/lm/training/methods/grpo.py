"""The method `grpo`: reinforcement learning on suites or calls that are sampled as it trains.

A suite's reward is its mutation score. A call's is its share of its group's joint score.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

import msgspec

from suitesmith.errors import InputError
from suitesmith.lm.calls import call_in
from suitesmith.lm.chat import Request
from suitesmith.lm.kills import credits, kills_by_call
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.import_paths import load
from suitesmith.lm.training.job import TrainingJob, TrainingRow
from suitesmith.lm.training.judge import training_mutants
from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.reward import MutationReward
from suitesmith.records.example import Example
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox

GroupReward = Callable[[TrainingRow, Sequence[str]], list[float]]
"""A function from one row's sampled replies to their rewards."""


class Grpo(Method):
    writes = ("suites", "calls")
    online = True
    takes_reward = True
    why_unchanged = "no function's samples ever differed in reward"

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        return [[target_for(row, weight=row.weight)] for row in rows]

    def encode(self, target: Target, request: Request, tokens: ChatTokenizer) -> TrainingRow:
        return TrainingRow(target, request, [tokens.example(request, request.prefill)], [1.0])

    @contextmanager
    def trainer(self, job: TrainingJob, model: Any, tokens: ChatTokenizer) -> Iterator[Any]:
        from suitesmith.lm.training.trainers.grpo import grpo_trainer

        with _mutation_reward(job) as reward:
            if job.training.reward:
                reward = _user_reward(job.training.reward, reward)
            yield grpo_trainer(job, model, tokens, reward)


def _user_reward(import_path: str, mutation_reward: GroupReward) -> GroupReward:
    """Wrap a user's TRL-style reward function. It gets the built-in reward as `mutation_score`."""
    function = load(import_path)

    def reward(row: TrainingRow, replies: Sequence[str]) -> list[float]:
        count = len(replies)
        given = function(
            prompts=[row.request.text] * count,
            completions=list(replies),
            source=[row.target.source] * count,
            function=[row.target.function] * count,
            mutation_score=mutation_reward(row, replies),
        )
        values = list(given) if isinstance(given, Iterable) else []
        if len(values) != count or not all(
            isinstance(v, Real) and math.isfinite(v) for v in values
        ):
            raise InputError(
                f"the reward `{import_path}` must give a finite number for each of its {count} "
                f"completions, and gave {given!r:.200}"
            )
        return [float(value) for value in values]

    return reward


@contextmanager
def _mutation_reward(job: TrainingJob) -> Iterator[GroupReward]:
    sampling, sandbox = job.training.sampling, msgspec.convert(job.sandbox, Sandbox)

    def by_call(row: TrainingRow, replies: Sequence[str]) -> list[float]:
        calls = [call_in(reply, row.request, row.target) for reply in replies]
        mutants = training_mutants(row.target, sampling.mutants)
        valid = [call for call in calls if call]
        kills = kills_by_call(runner, row.target, valid[: sampling.max_calls], mutants)
        # Scale so that the mean reward, which TRL logs, equals the calls' joint mutation score.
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

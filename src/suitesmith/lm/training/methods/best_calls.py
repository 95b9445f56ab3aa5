"""The method `best_calls`: sample calls, weight them by their kills, train on them, and repeat.

Each round takes its own share of the functions, and continues the adapter of the round before.
No tests are needed.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.calls import draw_calls
from suitesmith.lm.chat import Request, derived_seed
from suitesmith.lm.kills import credits, kills_by_call
from suitesmith.lm.models import load_model
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.fitting import Fitted, TrainingSetup, fit
from suitesmith.lm.training.job import TrainingRow
from suitesmith.lm.training.judge import training_mutants
from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.weights import read_weights
from suitesmith.progress import say, track
from suitesmith.records.example import Example
from suitesmith.runner import Runner
from suitesmith.sandbox import Sandbox


class BestCalls(Method):
    writes = ("calls",)
    online = True

    def targets(self, rows: Sequence[Example], given: Preparation) -> list[list[Target]]:
        return [[target_for(row, weight=row.weight)] for row in rows]

    def fit(self, targets: Sequence[Target], setup: TrainingSetup) -> list[Fitted]:
        rounds = min(setup.training.rounds, len(targets))
        checkpoints = math.ceil(setup.training.checkpoints / rounds)
        setup = setup._replace(training=replace(setup.training, checkpoints=checkpoints))
        runs: list[Fitted] = []
        latest: Path | None = None
        for number in range(rounds):
            weighed = _weighed_calls(targets[number::rounds], setup, latest, number)
            useful = [target for target in weighed if target.calls]
            score = fmean(sum(target.calls.values()) for target in weighed)
            say(
                f"round {number + 1} of {rounds}: {len(useful)} of {len(weighed)} functions have a "
                f"call that kills, and the samples together score {score:.3f}"
            )
            if useful:
                runs.append(fit(useful, setup, start=latest))
                latest = runs[-1].checkpoints[runs[-1].job.steps]
        if not runs:
            raise InputError("no sampled call killed a mutant; raise `max_examples` or `samples`")
        return runs

    def encode(self, target: Target, request: Request, tokens: ChatTokenizer) -> TrainingRow:
        start = request.prefill.removesuffix(str(target.function))
        calls = [tokens.example(request, start + call) for call in target.calls]
        return TrainingRow(
            target, request, calls, [target.weight * c for c in target.calls.values()]
        )


def _weighed_calls(
    functions: Sequence[Target], setup: TrainingSetup, adapter: Path | None, number: int
) -> list[Target]:
    """Sample calls for each function, and keep those that kill, weighted by their `credits`."""
    sampling, seed = setup.training.sampling, derived_seed(setup.training.seed, number + 1)
    drawn = draw_calls(
        load_model(read_weights(adapter) if adapter else setup.weights, setup.backend),
        setup.prompt,
        [(function, seed) for function in functions],
        replace(setup.decoding, temperature=sampling.temperature),
        sampling.samples,
    )
    weighed = []
    with Runner(msgspec.convert(setup.sandbox, Sandbox)) as runner:
        for function, own in zip(functions, track(drawn, "grading", total=len(drawn)), strict=True):
            mutants = training_mutants(function, sampling.mutants)
            kills = kills_by_call(runner, function, own.calls[: sampling.max_calls], mutants)
            earned = credits(own.calls, kills, len(mutants))
            totals: dict[str, float] = {}
            for call, credit in zip(own.calls, earned, strict=True):
                if credit:
                    totals[call] = totals.get(call, 0.0) + credit
            weighed.append(replace(function, calls=totals))
    return weighed

"""Choosing a checkpoint, on dev functions or validation rows and never on the test split."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal

import msgspec

from suitesmith.errors import InputError
from suitesmith.grade.call_limit import MAX_CALLS
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.generate import generate
from suitesmith.lm.loss import validation_loss
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.judge import grade_replies
from suitesmith.lm.training.records import (
    SUMMARY,
    CheckpointSelection,
    Point,
    Trained,
    checkpoint_folder,
    new_folder,
)
from suitesmith.lm.weights import Weights, read_config, read_weights
from suitesmith.progress import say
from suitesmith.records.example import Example
from suitesmith.records.grade import Level
from suitesmith.records.task import Task
from suitesmith.runner import Each


def select_checkpoint(
    trained: Path,
    dev: Sequence[Task],
    prompt: Prompt,
    backend: Backend,
    decoding: Decoding,
    out: Path,
    each: Each,
    *,
    level: Level = "repair",
    max_calls: int = MAX_CALLS,
) -> CheckpointSelection:
    """Copy the checkpoint with the highest grounded score to `out`; the earliest on a tie."""
    if not dev:
        raise InputError("the pool has no dev functions on which to choose a checkpoint")

    def score(weights: Weights) -> float:
        replies = generate(dev, load_model(weights, backend), prompt, decoding).replies
        count = decoding.samples
        items = [
            (task, [reply.reply for reply in replies[index * count : (index + 1) * count]])
            for index, task in enumerate(dev)
        ]
        job = partial(grade_replies, level=level, catalogue="study", max_calls=max_calls)
        return fmean(grade.score for grades in each(job, items) for grade in grades)

    return select(trained, out, "score", score)


def select_by_loss(
    trained: Path,
    examples: Iterable[Example],
    prompt: Prompt,
    backend: Backend,
    out: Path,
    *,
    max_tokens: int = 1024,
) -> CheckpointSelection:
    """Copy the checkpoint with the lowest validation loss to `out`. Executes nothing."""
    rows = [example for example in examples if example.split == "validation"]
    loss = partial(validation_loss, rows, prompt=prompt, backend=backend, max_tokens=max_tokens)
    return select(trained, out, "loss", loss)


def select(
    trained: Path, out: Path, by: Literal["score", "loss"], measure: Callable[[Weights], float]
) -> CheckpointSelection:
    steps = msgspec.convert(read_config(trained / SUMMARY), Trained).checkpoints
    adapted = {step: read_weights(checkpoint_folder(trained, step)) for step in steps}
    base = Weights(adapted[steps[0]].model, adapted[steps[0]].revision)
    curve = []
    for step, weights in ({0: base} | adapted).items():
        curve.append(Point(step, measure(weights)))
        say(f"{f'step {step}' if step else 'base model'}: {by} {curve[-1].value:.3f}")
    sign = 1 if by == "score" else -1
    best = max(curve[1:], key=lambda point: sign * point.value)
    with new_folder(out) as folder:
        shutil.copytree(checkpoint_folder(trained, best.step), folder, dirs_exist_ok=True)
    return CheckpointSelection(
        by=by,
        step=best.step,
        best=best.value,
        base=curve[0].value,
        base_won=sign * curve[0].value > sign * best.value,
        curve=curve,
    )

"""The entry point of training: train on targets, and write the checkpoints and a summary."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.fitting import Fitted, TrainingSetup
from suitesmith.lm.training.methods import check_method  # untracked: `Method.code_key` hashes it
from suitesmith.lm.training.records import (
    SUMMARY,
    Target,
    Trained,
    TrainingStep,
    checkpoint_folder,
    new_folder,
)
from suitesmith.lm.training.settings import Training
from suitesmith.lm.weights import Weights
from suitesmith.records.files import write_json

if TYPE_CHECKING:
    from suitesmith.sandbox import Sandbox  # untracked: only passed on to online methods


def train(
    targets: Iterable[Target],
    weights: Weights,
    prompt: Prompt,
    training: Training,
    backend: Backend,
    decoding: Decoding,
    out: Path,
    *,
    sandbox: "Sandbox | None" = None,
) -> Trained:
    """Write a new folder `out`, with an adapter for each checkpoint and a summary.

    Training state is kept in the user's cache folder, so repeating an interrupted call resumes it.
    """
    method = check_method(training, prompt, backend)
    if weights.adapter is not None:
        raise InputError(f"training starts from a base model, not the adapter {weights.adapter}")
    if prompt.calls:
        decoding = prompt.calls.decoding(decoding)
    fields = {} if sandbox is None else msgspec.to_builtins(sandbox)
    setup = TrainingSetup(method, weights, prompt, training, backend, decoding, fields)
    return _publish(method.fit(list(targets), setup), out)


def _publish(runs: list[Fitted], out: Path) -> Trained:
    """Write `runs` to `out` as one run, with their steps numbered consecutively."""
    curve: list[TrainingStep] = []
    checkpoints: dict[int, Path] = {}
    tokens = 0
    for run in runs:
        before, progress = len(curve), run.job.progress()
        checkpoints |= {before + step: folder for step, folder in run.checkpoints.items()}
        curve += (replace(step, step=before + step.step) for step in progress.curve)
        per_epoch = sum(row.tokens for row in run.job.rows)
        tokens += progress.sampled_tokens or per_epoch * run.job.training.epochs
    rows = [row for run in runs for row in run.job.rows]
    trained = Trained(
        method=runs[0].job.training.method,
        examples=len(rows),
        too_long=sum(run.too_long for run in runs),
        steps=len(curve),
        tokens=tokens,
        licences=sorted({row.target.licence for row in rows} - {""}),
        checkpoints=list(checkpoints),
        curve=curve,
    )
    with new_folder(out) as folder:
        for step, checkpoint in checkpoints.items():
            shutil.copytree(checkpoint, checkpoint_folder(folder, step))
        write_json(folder / SUMMARY, trained)
    return trained

"""Training with mlx-lm's models and LoRA layers.

mlx-lm's training loop is not used: it has no row weights and no preference loss, forgets the
optimiser when it resumes, and compiles each step, which exhausts Metal's buffers on Qwen3.5.
"""

import math
import shutil
from pathlib import Path
from typing import Any

import mlx.core as mx
import numpy as np
from mlx import nn, optimizers
from mlx.utils import tree_flatten, tree_map, tree_unflatten
from mlx_lm.tuner.trainer import grad_checkpoint

from suitesmith.lm.adapters import read_adapter
from suitesmith.lm.backends.mlx import add_lora, load_base, projections, set_factors, target_loss
from suitesmith.lm.tokens import Encoded
from suitesmith.lm.training.job import (
    MAX_GRADIENT_NORM,
    Progress,
    TrainingJob,
    TrainingRow,
    diverged,
)
from suitesmith.lm.training.records import TrainingStep
from suitesmith.progress import track

_STATE = "state.safetensors"


def run(job: TrainingJob) -> None:
    training, lora = job.training, job.training.lora
    model = load_base(job.weights, job.backend)
    keys = job.projections_to_adapt(projections(model))
    mx.random.seed(training.seed)
    layers = add_lora(model, keys, lora.rank, lora.alpha / lora.rank, lora.dropout)
    if job.start:
        set_factors(layers, read_adapter(Path(job.start)))
    # Layers below the first adapted one need no gradient, so they keep their inference kernels.
    for layer in model.layers[min(int(key.partition(".")[0]) for key in keys) :]:
        layer.train()
    if job.rows[0].rejected:
        for layer in layers.values():
            layer.dropout.eval()
    if training.gradient_checkpointing:
        grad_checkpoint(model.layers[0])

    optimiser = optimizers.AdamW(training.learning_rate, weight_decay=0.0, bias_correction=True)
    progress, order, size = job.progress(), job.order(), job.rows_per_step
    if progress.curve:
        state: Any = tree_unflatten(mx.load(str(job.state_folder(len(progress.curve)) / _STATE)))
        model.update(state["model"])
        optimiser.state = state["optimiser"]
    steps = range(len(progress.curve), job.steps)
    for step in track(steps, "training", total=len(steps)):
        mx.random.seed(job.seed(step))
        rows = [job.rows[index] for index in order[step * size : (step + 1) * size]]
        loss, gradient = _accumulate(job, model, layers, rows)
        if not math.isfinite(loss):
            raise diverged(step + 1)
        optimiser.learning_rate = job.learning_rate(step)
        optimiser.update(model, optimizers.clip_grad_norm(gradient, MAX_GRADIENT_NORM)[0])
        mx.eval(model.parameters(), optimiser.state)
        progress.curve.append(TrainingStep(step + 1, loss))
        if job.saves_after(step + 1):
            _save(job, model, optimiser, progress)


def _accumulate(
    job: TrainingJob, model: Any, layers: dict[str, Any], rows: list[TrainingRow]
) -> tuple[float, Any]:
    """Compute a step's loss and gradient, one reply at a time to avoid padding."""
    target_tokens = sum(len(reply.target) for row in rows for reply in row.replies)

    def margin(row: TrainingRow) -> mx.array:
        assert row.rejected is not None
        return target_loss(model, row.rejected) - target_loss(model, row.replies[0])

    def base_margin(row: TrainingRow) -> float:
        """The margin of DPO's reference model, which is `model` with its adapter switched off."""
        for layer in layers.values():
            layer.scale = 0.0
        value = float(margin(row))
        for layer in layers.values():
            layer.scale = job.training.lora.alpha / job.training.lora.rank
        return value

    def dpo_loss(row: TrainingRow, reference: float) -> Any:
        return -nn.log_sigmoid(job.training.beta * (margin(row) - reference)) / len(rows)

    def sft_loss(reply: Encoded, weight: float) -> Any:
        return target_loss(model, reply) * weight / target_tokens

    if rows[0].rejected:
        parts = (nn.value_and_grad(model, dpo_loss)(row, base_margin(row)) for row in rows)
    else:
        weighted = (pair for row in rows for pair in zip(row.replies, row.weights, strict=True))
        parts = (nn.value_and_grad(model, sft_loss)(*pair) for pair in weighted)
    total, summed = 0.0, tree_map(mx.zeros_like, model.trainable_parameters())
    for loss, gradient in parts:
        summed = tree_map(mx.add, summed, gradient)
        mx.eval(loss, summed)
        total += float(loss)
    return total, summed


def _save(job: TrainingJob, model: Any, optimiser: Any, progress: Progress) -> None:
    folder = job.state_folder(len(progress.curve))
    folder.mkdir(parents=True, exist_ok=True)
    state = {"model": model.trainable_parameters(), "optimiser": optimiser.state}
    mx.save_safetensors(str(folder / _STATE), dict(tree_flatten(state)))
    tensors = {key: np.array(value) for key, value in tree_flatten(state["model"])}
    job.commit(progress, tensors, "model.layers")
    for older in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(older)

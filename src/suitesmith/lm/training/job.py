"""One training run. Row order, learning rate and checkpoints are set here for every back end."""

import math
import random
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from suitesmith.errors import InputError
from suitesmith.lm.adapters import LoraAdapter, Matrix, layers_name, pair_factors, write_peft
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding, Request
from suitesmith.lm.tokens import Encoded
from suitesmith.lm.training.records import Target, TrainingStep, checkpoint_folder
from suitesmith.lm.training.settings import Training
from suitesmith.lm.weights import Weights
from suitesmith.records.files import write_json

MAX_GRADIENT_NORM = 1.0
_SAVES = 50
"""How many times a run saves its state. An interruption loses only the work since the last save."""


class TrainingRow(Struct, frozen=True):
    target: Target
    request: Request
    replies: list[Encoded]
    """The replies to train on: one suite, or several calls that each follow the same prompt."""
    weights: list[float]
    """Each reply's loss weight."""
    rejected: Encoded | None = None
    """For `dpo`, the worse reply."""

    @property
    def longest(self) -> int:
        return max(len(self.rejected or ()), *map(len, self.replies))

    @property
    def tokens(self) -> int:
        """The row's token count, with the prompt that `replies` share counted once."""
        targets = sum(len(reply.target) for reply in self.replies)
        return len(self.replies[0].prompt) + targets + len(self.rejected or ())


class Progress(Struct):
    """A run's progress. It is written after the trainer's state, so that state is complete."""

    curve: list[TrainingStep] = []
    sampled_tokens: int = 0
    """The tokens processed so far. Only `grpo` sets this: other methods' rows give the count."""


class TrainingJob(Struct, frozen=True, kw_only=True):
    weights: Weights
    backend: Backend
    training: Training
    decoding: Decoding
    rows: list[TrainingRow]
    work: str
    """The folder for state and checkpoints, which survives an interruption."""
    sandbox: dict[str, Any]
    """A `Sandbox` as a dict; `TrainingSetup.sandbox` says why."""
    start: str | None = None
    """The folder of an adapter to continue from."""

    @property
    def rows_per_step(self) -> int:
        return self.training.batch_size * self.training.accumulation * self.training.processes

    @property
    def steps(self) -> int:
        return math.ceil(len(self.rows) * self.training.epochs / self.rows_per_step)

    @property
    def checkpoint_steps(self) -> set[int]:
        count = self.training.checkpoints
        return {math.ceil(self.steps * (index + 1) / count) for index in range(count)}

    def order(self) -> list[int]:
        """Indices of `rows`, shuffled anew for each epoch."""
        shuffler, count = random.Random(self.training.seed), len(self.rows)
        return [
            i for _ in range(self.training.epochs) for i in shuffler.sample(range(count), count)
        ]

    def seed(self, step: int, process: int = 0) -> int:
        """Derive one step's seed. Reseeding each step keeps a resumed run reproducible."""
        return random.Random(f"{self.training.seed} {step} {process}").getrandbits(32)

    def learning_rate(self, step: int) -> float:
        """The rate at `step`, counted from 0: linear warm-up, then cosine decay."""
        peak, final = self.training.learning_rate, self.training.final_learning_rate
        if step < (warmup := self.training.warmup_steps):
            return peak * (step + 1) / warmup
        share = (step - warmup) / max(self.steps - warmup, 1)
        return final + (peak - final) * (1 + math.cos(math.pi * share)) / 2

    def projections_to_adapt(self, keys: Collection[str]) -> list[str]:
        """Filter projection keys, such as `3.mlp.up`, by `lora.layers` and `lora.targets`."""
        lora = self.training.lora
        layer = {key: int(key.partition(".")[0]) for key in keys}
        first = max(layer.values(), default=0) + 1 - lora.layers if lora.layers else 0
        kinds = {key: key.rpartition(".")[2] for key in keys if layer[key] >= first}
        if not kinds:
            raise InputError(f"found no projections to adapt in {self.weights.model}")
        if unknown := set(lora.targets) - set(kinds.values()):
            raise InputError(
                f"`lora.targets`: the adapted layers of {self.weights.model} have no "
                f"{', '.join(sorted(unknown))}, only {', '.join(sorted(set(kinds.values())))}"
            )
        return sorted(p for p, kind in kinds.items() if not lora.targets or kind in lora.targets)

    def saves_after(self, step: int) -> bool:
        return step in self.checkpoint_steps or step % math.ceil(self.steps / _SAVES) == 0

    def progress(self) -> Progress:
        path = Path(self.work, "progress.json")
        return (
            msgspec.json.decode(path.read_bytes(), type=Progress) if path.exists() else Progress()
        )

    def state_folder(self, step: int) -> Path:
        """The folder for the trainer's own weights and optimiser state."""
        return Path(self.work, "state", f"checkpoint-{step}")

    def commit(self, progress: Progress, tensors: Mapping[str, Matrix], layers: str) -> None:
        """Record progress after a step's state is saved. At a checkpoint step, write the adapter.

        `layers` is the layers' prefix in the loaded model, such as `model.layers`.
        """
        step, lora = len(progress.curve), self.training.lora
        scale = lora.alpha / lora.rank
        adapter = LoraAdapter(
            self.weights.model, self.weights.revision, scale, pair_factors(tensors)
        )
        if not adapter.finite:
            raise diverged(step)
        # LoRA's `b` starts at zero. If it is still zero the adapter does nothing, so skip it.
        if step in self.checkpoint_steps and any(b.any() for _, b in adapter.factors.values()):
            layers = layers_name(self.weights, adapter, loaded=layers)
            write_peft(adapter, checkpoint_folder(Path(self.work), step), layers=layers)
        write_json(Path(self.work, "progress.json"), progress)


def diverged(step: int) -> InputError:
    return InputError(f"training reached NaN or infinity at step {step}; lower `learning_rate`")

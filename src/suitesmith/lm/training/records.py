"""The records of training: targets, the loss curve and the chosen checkpoint."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from suitesmith.errors import InputError
from suitesmith.records.task import Task

SUMMARY = "training.json"
"""The file beside the checkpoints that holds a `Trained`."""


class Target(Task, frozen=True, kw_only=True):
    """A task with the reply to train on. `grpo` and `best_calls` leave `reply` empty."""

    reply: str = ""
    rejected: str | None = None
    """For `dpo`, the worse reply."""
    weight: float = 1.0
    calls: dict[str, float] = field(default_factory=dict)
    """For `best_calls`: each sampled call that kills, with its share of the mutation score."""


class TrainingStep(Struct, frozen=True, omit_defaults=True):
    step: int
    loss: float
    reward: float | None = None


class Trained(Struct, frozen=True, kw_only=True):
    method: str
    examples: int
    too_long: int
    """The number of targets left out for their length."""
    steps: int
    tokens: int
    """All the tokens that passed through the model, prompts included."""
    licences: list[str]
    checkpoints: list[int]
    curve: list[TrainingStep]


class Point(Struct, frozen=True):
    step: int
    value: float


class CheckpointSelection(Struct, frozen=True, kw_only=True):
    by: Literal["score", "loss"]
    step: int
    best: float
    base: float
    base_won: bool
    """Whether the model did better with no adapter at all."""
    curve: list[Point]
    """Step 0 is the base model."""


def target_for(
    task: Task, reply: str = "", *, rejected: str | None = None, weight: float = 1.0
) -> Target:
    fields = {name: getattr(task, name) for name in Task.__struct_fields__}
    return Target(**fields, reply=reply, rejected=rejected, weight=weight)


def checkpoint_folder(trained: Path, step: int) -> Path:
    return trained / f"step-{step}"


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder, and on success rename it to `path`, which is absent or empty."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.mkdir(parents=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write the folder {path}: {error.strerror or error}") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)

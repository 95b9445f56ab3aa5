"""Running a trainer, with its state in the user's cache folder so that it can resume."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from suitesmith.cache import cache_dir, content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError, SuitesmithError, require_extra
from suitesmith.lm.backends.local import model_key
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import TrainingJob, TrainingRow
from suitesmith.lm.training.records import Target, checkpoint_folder
from suitesmith.lm.training.settings import Training
from suitesmith.lm.weights import Weights, read_weights
from suitesmith.progress import say

if TYPE_CHECKING:
    from suitesmith.lm.training.methods.base import Method


class TrainingSetup(NamedTuple):
    method: "Method"
    weights: Weights
    prompt: Prompt
    training: Training
    backend: Backend
    decoding: Decoding
    sandbox: dict[str, Any]
    """A `Sandbox` as a dict: importing the class would make all training depend on its code."""


class Fitted(NamedTuple):
    job: TrainingJob
    checkpoints: dict[int, Path]
    """Each checkpoint's folder, by step, in order."""
    too_long: int
    """The number of targets left out for their length."""


def fit(targets: Sequence[Target], setup: TrainingSetup, *, start: Path | None = None) -> Fitted:
    """Train a new adapter, or continue the one in the folder `start`."""
    training = setup.training
    tokens = ChatTokenizer(setup.weights, thinking=setup.decoding.thinking)
    encoded = [setup.method.encode(t, setup.prompt.request(t), tokens) for t in targets]
    limit = min(training.max_tokens, tokens.context)
    rows = [row for row in encoded if row.longest <= limit]
    if not rows:
        raise InputError(f"none of the {len(encoded)} training rows fits in {limit} tokens")
    if too_long := len(encoded) - len(rows):
        say(f"{too_long} of {len(encoded)} training rows are over {limit} tokens and are left out")

    work = cache_dir("training", _key(rows, setup, start))
    job = TrainingJob(
        weights=setup.weights,
        backend=setup.backend,
        training=training,
        decoding=setup.decoding,
        rows=rows,
        work=str(work),
        sandbox=setup.sandbox,
        start=str(start) if start else None,
    )
    with (work / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another experiment may be running the same job.
        if (done := len(job.progress().curve)) < job.steps:
            if done:
                say(f"resuming after step {done} of {job.steps}")
            _run(job, lock.fileno())
        shutil.rmtree(work / "state", ignore_errors=True)
    folders = {step: checkpoint_folder(work, step) for step in sorted(job.checkpoint_steps)}
    if not (kept := {step: folder for step, folder in folders.items() if folder.exists()}):
        raise InputError(f"training changed nothing: {setup.method.why_unchanged}")
    return Fitted(job, kept, too_long)


def _key(rows: list[TrainingRow], setup: TrainingSetup, start: Path | None) -> str:
    parts: list[object] = [model_key(setup.weights, setup.backend), code_key(__name__)]
    parts += [setup.training, rows, read_weights(start).adapter_revision if start else None]
    if setup.backend.kind == "transformers":
        require_extra("transformers", "trl", "accelerate")
        parts += [version("trl"), version("accelerate")]
    # A method with its own trainer also depends on the code that it imports, and on `decoding`.
    own_trainer = setup.method.has_own_trainer
    parts.append(setup.method.code_key(setup.training.reward, with_imports=own_trainer))
    if own_trainer:
        parts.append(setup.decoding)
    return content_key(*parts)


def _run(job: TrainingJob, lock: int) -> None:
    if job.backend.kind == "mlx":
        from suitesmith.lm.training.trainers import mlx

        mlx.run(job)
    elif job.training.processes == 1:
        from suitesmith.lm.training.trainers import trl

        trl.run(job)
    else:
        path = Path(job.work, "job.json")
        path.write_bytes(msgspec.json.encode(job))
        launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
        launcher += ["--local-addr=127.0.0.1", f"--nproc-per-node={job.training.processes}"]
        loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        finished = subprocess.run(
            [*launcher, "-m", "suitesmith.lm.training.trainers.trl", path],
            env=loopback | dict(os.environ),
            pass_fds=[lock],  # The workers inherit the lock, so it outlives this process.
        )
        if finished.returncode:
            raise SuitesmithError("a training process failed; its message is above")

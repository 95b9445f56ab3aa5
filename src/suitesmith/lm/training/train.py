"""Targets in, checkpoints out."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from suitesmith.cache import cache_dir, content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError, SuitesmithError, require_extra
from suitesmith.lm.backends.local import identity
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.tokens import Tokens
from suitesmith.lm.training.job import Job, Row
from suitesmith.lm.training.records import SUMMARY, Target, Trained, checkpoint_folder, new_folder
from suitesmith.lm.training.settings import Training, check_supported
from suitesmith.lm.weights import Weights
from suitesmith.progress import say
from suitesmith.records.files import write_json

if TYPE_CHECKING:
    from suitesmith.sandbox import Sandbox  # untracked: only passed on to `grpo`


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

    The work happens in the user's cache, where the same call finds it after an interruption.
    """
    check_supported(training, backend)
    if weights.adapter is not None:
        raise InputError(f"training starts from a base model, not the adapter {weights.adapter}")
    tokens = Tokens(weights, thinking=decoding.thinking)
    offered = [_encode(target, prompt, tokens, training) for target in targets]
    limit = min(training.max_tokens, tokens.context)
    rows = [row for row in offered if max(len(row.chosen), len(row.rejected or ())) <= limit]
    if not rows:
        raise InputError(f"none of the {len(offered)} training rows fits in {limit} tokens")
    if too_long := len(offered) - len(rows):
        say(f"{too_long} of {len(offered)} training rows are over {limit} tokens and are left out")

    key = _key(rows, weights, training, backend, decoding)
    work = cache_dir("training", key)
    job = Job(
        weights=weights,
        backend=backend,
        training=training,
        decoding=decoding,
        rows=rows,
        work=str(work),
        sandbox=msgspec.to_builtins(sandbox) or {},
    )
    with (work / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another experiment may be training the same.
        if (done := len(job.progress().curve)) < job.steps:
            if done:
                say(f"resuming after step {done} of {job.steps}")
            _run(job, lock.fileno())
        shutil.rmtree(work / "state", ignore_errors=True)
    return _publish(job, too_long, out)


def _encode(target: Target, prompt: Prompt, tokens: Tokens, training: Training) -> Row:
    request = prompt.request(target)
    if training.method == "grpo":
        return Row(target, request, tokens.example(request, request.prefill))
    if not target.reply or (target.rejected is None) == (training.method == "dpo"):
        raise InputError(f"the target {target.id} was not prepared for `{training.method}`")
    rejected = None if target.rejected is None else tokens.example(request, target.rejected)
    return Row(target, request, tokens.example(request, target.reply), rejected)


def _key(
    rows: list[Row], weights: Weights, training: Training, backend: Backend, decoding: Decoding
) -> str:
    parts: list[object] = [identity(weights, backend), code_key(__name__), training, rows]
    if backend.kind == "transformers":
        require_extra("transformers", "trl", "accelerate")
        parts += [version("trl"), version("accelerate")]
    if training.method == "grpo":
        parts += [decoding, reward_key()]
    return content_key(*parts)


def reward_key() -> str:
    """A hash of the code that only `grpo` runs as it trains: sampling, and all of the harness."""
    return code_key(f"{__package__}.trainers.grpo")


def _run(job: Job, lock: int) -> None:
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
            pass_fds=[lock],  # The lock is held for as long as they run, even if we are killed.
        )
        if finished.returncode:
            raise SuitesmithError("a training process failed; its message is above")


def _publish(job: Job, too_long: int, out: Path) -> Trained:
    work, progress = Path(job.work), job.progress()
    kept = [step for step in sorted(job.kept_steps) if checkpoint_folder(work, step).exists()]
    if not kept:
        why = "no function's suites ever differed in reward"
        raise InputError(
            "training changed nothing: " + (why if job.training.method == "grpo" else "no gradient")
        )
    per_epoch = sum(len(row.chosen) + len(row.rejected or ()) for row in job.rows)
    trained = Trained(
        method=job.training.method,
        examples=len(job.rows),
        too_long=too_long,
        steps=job.steps,
        tokens=progress.sampled_tokens or per_epoch * job.training.epochs,
        licences=sorted({row.target.licence for row in job.rows} - {""}),
        checkpoints=kept,
        curve=progress.curve,
    )
    with new_folder(out) as folder:
        for step in kept:
            shutil.copytree(checkpoint_folder(work, step), checkpoint_folder(folder, step))
        write_json(folder / SUMMARY, trained)
    return trained

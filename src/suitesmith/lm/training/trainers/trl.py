"""Training with PEFT and TRL. Run as a module, this is one worker of a distributed job."""

import math
import sys
from pathlib import Path
from typing import Any

import huggingface_hub.constants
import msgspec
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from transformers import PrinterCallback, TrainerCallback, set_seed

from suitesmith.errors import SuitesmithError
from suitesmith.lm.adapters import read_adapter
from suitesmith.lm.backends.packed import can_pack
from suitesmith.lm.backends.torch import load_base, projections, set_factors
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import TrainingJob, diverged
from suitesmith.lm.training.methods import find_method  # untracked: `Method.code_key` hashes it
from suitesmith.lm.training.records import TrainingStep
from suitesmith.lm.training.trainers.sharing import share_prompts
from suitesmith.progress import track

huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # It may have been imported before us.


def run(job: TrainingJob) -> None:
    base = load_base(job.weights, job.backend)
    for module in base.modules():
        # After an evaluation pass, bitsandbytes would switch to a CPU kernel with no gradient.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    base.get_output_embeddings().register_forward_pre_hook(_with_plain_strides)
    names, lora = projections(base), job.training.lora
    keys = job.projections_to_adapt(names)
    packs = can_pack(base)
    set_seed(job.training.seed)
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=[names[key] for key in keys],
    )
    model = get_peft_model(base, config)
    if job.start:
        set_factors(base, names, read_adapter(Path(job.start)))
    tokens = ChatTokenizer(job.weights, thinking=job.decoding.thinking)
    with find_method(job.training.method).trainer(job, model, tokens) as trainer:
        if packs and not job.training.gradient_checkpointing:
            share_prompts(base)
        layers = names[keys[0]].removesuffix(f".{keys[0]}")
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(_Checkpoints(job, trainer.accelerator, layers))
        done = len(job.progress().curve)
        trainer.train(resume_from_checkpoint=str(job.state_folder(done)) if done else None)


def _with_plain_strides(_: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    """Copy the slice of hidden states that goes to the output layer, to give it standard strides.

    With the slice's own strides, torch uses a batched matmul, which copies the layer's weights. On
    a CPU that takes over a third of a small model's step. `contiguous()` would not copy the slice.
    """
    return inputs[0].clone(memory_format=torch.contiguous_format)


class _Checkpoints(TrainerCallback):  # type: ignore[misc]
    """Seeds each step, and records the job's loss curve and checkpoints."""

    def __init__(self, job: TrainingJob, accelerator: Any, layers: str) -> None:
        self._job, self._accelerator, self._layers = job, accelerator, layers
        self._progress = job.progress()
        steps = range(len(self._progress.curve), job.steps)
        self._bar = track(steps, "training", total=len(steps))

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        set_seed(self._job.seed(state.global_step, self._accelerator.process_index))
        if state.is_world_process_zero:
            next(self._bar)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        control.should_save = self._job.saves_after(state.global_step)

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if "loss" not in (logs := given["logs"]):
            return
        if not math.isfinite(logs["loss"]):
            raise diverged(state.global_step)
        self._progress.curve.append(
            TrainingStep(state.global_step, logs["loss"], logs.get("reward"))
        )
        if "reward" in logs:
            self._progress.sampled_tokens = int(logs["num_tokens"])

    def on_save(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._accelerator.wait_for_everyone()
        if state.is_world_process_zero:
            weights = get_peft_model_state_dict(given["model"], save_embedding_layers=False)
            tensors = {key: value.float().cpu().numpy() for key, value in weights.items()}
            self._job.commit(self._progress, tensors, self._layers)


if __name__ == "__main__":
    try:
        run(msgspec.json.decode(Path(sys.argv[1]).read_bytes(), type=TrainingJob))
    except SuitesmithError as error:
        sys.exit(f"suitesmith: {error}")

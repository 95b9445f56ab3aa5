"""The arguments that all TRL trainers share. They override unwanted defaults, such as bfloat16."""

from typing import Any

import torch

from suitesmith.errors import InputError
from suitesmith.lm.backends.torch import choose_device, choose_dtype, is_placed
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.job import MAX_GRADIENT_NORM, TrainingJob


def arguments(
    job: TrainingJob, model: Any, tokens: ChatTokenizer, config: Any, **extra: Any
) -> dict[str, Any]:
    """Build a trainer's keyword arguments. `config` is its config class; `extra` adds settings."""
    training, device = job.training, choose_device(job.backend)
    common = {
        "output_dir": str(job.state_folder(0).parent),
        "use_cpu": device == "cpu",
        "bf16": choose_dtype(job.backend) == torch.bfloat16,
        "fp16": choose_dtype(job.backend) == torch.float16 and device == "cuda",
        "activation_checkpointing": training.gradient_checkpointing,
        "per_device_train_batch_size": training.batch_size,
        "gradient_accumulation_steps": training.accumulation,
        "max_steps": job.steps,
        "max_grad_norm": MAX_GRADIENT_NORM,
        "weight_decay": 0.0,
        "seed": training.seed,
        "train_sampling_strategy": "sequential",  # `job.order()` has already shuffled.
        "remove_unused_columns": False,
        "pad_to_multiple_of": 128 if device == "cuda" else None,
        "dataloader_pin_memory": device == "cuda",
        "ddp_find_unused_parameters": False,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "save_strategy": "no",  # The job decides when to save.
        "save_total_limit": 2,
        "disable_tqdm": True,
        "report_to": "none",
    }
    try:
        args = config(**common | extra | training.trl)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{config.__name__} refuses its settings (see `train.trl`): {error}"
        ) from None
    args._n_gpu = min(args.n_gpu, 1)  # Use one GPU per process, even if more are visible.

    trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if device != "cpu" and not is_placed(model, job.backend):
        model.to(args.device)  # Move the weights before the optimiser is created.
    optimiser = torch.optim.AdamW(
        trainable,
        lr=1.0,
        betas=(args.adam_beta1, args.adam_beta2),
        eps=args.adam_epsilon,
        weight_decay=args.weight_decay,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: job.learning_rate(step))
    if tokens.tokenizer.pad_token is None:
        tokens.tokenizer.pad_token = tokens.tokenizer.eos_token
    # Set the token ids now, or the trainer would do so with a warning.
    for key in ("bos_token_id", "eos_token_id", "pad_token_id"):
        setattr(model.generation_config, key, getattr(tokens.tokenizer, key))
    return {
        "model": model,
        "args": args,
        "processing_class": tokens.tokenizer,
        "optimizers": (optimiser, schedule),
    }

"""The settings of training: the method, LoRA, sampling and the optimiser."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from suitesmith.lm.chat import Positive
from suitesmith.records.grade import Level

AboveZero = Annotated[float, Meta(gt=0)]

_SET_BY_US = {
    "train.learning_rate": ("learning_rate", "lr_scheduler_type", "optim"),
    "train.warmup_steps": ("warmup_steps", "warmup_ratio"),
    "train.epochs": ("num_train_epochs", "max_steps"),
    "train.batch_size": ("per_device_train_batch_size", "packing", "train_sampling_strategy"),
    "train.accumulation": ("gradient_accumulation_steps", "steps_per_generation", "num_iterations"),
    "train.max_tokens": ("max_length",),
    "train.checkpoints": ("output_dir", "save_strategy", "save_steps", "logging_steps"),
    "train.seeds": ("seed", "shuffle_dataset"),
    "train.sampling": ("num_generations", "temperature"),
    "decoding": ("max_completion_length", "top_p", "top_k", "min_p", "repetition_penalty"),
    "backend.from_pretrained": ("model_init_kwargs",),
}
"""Maps each of our settings to the TRL fields that it controls, which `trl` may not set."""


class Lora(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rank: Positive = 16
    alpha: AboveZero = 32.0
    """LoRA's alpha, as in PEFT. mlx-lm's `scale` is `alpha / rank`."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    layers: Positive | None = None
    """How many of the last layers are adapted. None adapts all layers."""
    targets: tuple[str, ...] = ()
    """The projections to adapt, such as `q_proj`. Empty adapts all projections."""


class Sampling(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How the model's own suites or calls are sampled and graded, for methods that use them."""

    samples: Annotated[int, Meta(ge=2)] = 8
    temperature: AboveZero = 0.7
    level: Level = "repair"
    mutants: Literal["study", "default"] = "study"
    pairs: Literal["as_written", "grounded"] = "grounded"
    """How `dpo` ranks suites: by whether they pass as written, or by their kills once grounded."""
    max_calls: Positive = 50
    """Only a suite's first N calls earn kills, so that looping over many inputs doesn't pay."""
    right_values: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """For `grpo` on whole suites, the share of the reward that is graded at level `written`."""


class Training(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    method: str = "sft"
    """A name in `methods.METHODS`, or a user's own method as `module:Class`."""
    reward: str | None = None
    """For `grpo`, the import path of a reward function to use instead of the mutation score."""
    lora: Lora = Lora()
    sampling: Sampling = Sampling()
    max_examples: Positive | None = None
    """Use only the first N training rows, which curation ranked best."""
    max_tokens: Positive = 1024
    """Longer examples are counted and left out."""
    reasoning: bool = False
    """Put each row's reasoning before its suite in the target."""
    rounds: Positive = 1
    """How many times `best_calls` samples and trains, each time on a different part of the rows."""
    epochs: Positive = 1
    batch_size: Positive = 1
    accumulation: Positive = 8
    learning_rate: AboveZero = 1e-4
    final_learning_rate: Annotated[float, Meta(ge=0)] = 1e-6
    warmup_steps: Annotated[int, Meta(ge=0)] = 10
    beta: AboveZero = 0.1
    """DPO's beta. The higher it is, the closer the adapter stays to the base model."""
    checkpoints: Positive = 4
    """How many checkpoints to keep for selection, evenly spaced and ending with the last step."""
    gradient_checkpointing: bool = False
    processes: Positive = 1
    """The number of data-parallel processes, one for each GPU."""
    trl: dict[str, Any] = {}
    """Passed to the TRL trainer's config, overriding our own values."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        for setting, fields in _SET_BY_US.items():
            if taken := self.trl.keys() & fields:
                raise ValueError(f"`trl` cannot set {min(taken)}, which follows from `{setting}`")
        if self.final_learning_rate > self.learning_rate:
            raise ValueError("`final_learning_rate` is above `learning_rate`")

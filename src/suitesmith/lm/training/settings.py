"""The settings of training: the method, LoRA, sampling and the optimiser."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Positive
from suitesmith.lm.prompts import Prompt
from suitesmith.records.grade import Level

Method = Literal["sft", "self_sft", "dpo", "trace", "best_calls", "grpo", "search_sft"]
"""`search_sft` was removed, and is named only so that it can be refused with advice."""
AboveZero = Annotated[float, Meta(gt=0)]

METHODS = {
    "transformers": ("sft", "self_sft", "dpo", "trace", "best_calls", "grpo"),
    "mlx": ("sft", "self_sft", "dpo", "trace", "best_calls"),
    "server": (),
}
ONLINE_METHODS = ("best_calls", "grpo")
"""These sample and execute as they train."""


class Lora(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rank: Positive = 16
    alpha: AboveZero = 32.0
    """As in PEFT. mlx-lm's `scale` is `alpha / rank`."""
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    layers: Positive | None = None
    """How many of the last layers are adapted; all when absent."""
    targets: tuple[str, ...] = ()
    """Projections by name, such as `q_proj`; when empty, every one in those layers."""


class Sampling(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How the model's own suites or calls are sampled and graded, for methods that use them."""

    samples: Annotated[int, Meta(ge=2)] = 8
    temperature: AboveZero = 0.7
    level: Level = "repair"
    mutants: Literal["study", "default"] = "study"
    pairs: Literal["as_written", "grounded"] = "grounded"
    """How `dpo` ranks suites."""
    max_calls: Positive = 50
    """Only so many of a suite's first calls earn kills, so that a sweep of inputs doesn't win."""
    right_values: Annotated[float, Meta(ge=0, le=1)] = 0.0
    """For `grpo` on whole suites, the share of the reward that needs the model's own values."""


class Training(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    method: Method = "sft"
    lora: Lora = Lora()
    sampling: Sampling = Sampling()
    max_examples: Positive | None = None
    """Use only the first training rows, which curation ranked best."""
    max_tokens: Positive = 1024
    """Longer examples are counted and left out."""
    reasoning: bool = False
    """Put each row's reasoning before its suite in the target."""
    rounds: Positive = 1
    """For `best_calls`. Each round samples from the latest adapter, on its share of the rows."""
    epochs: Positive = 1
    batch_size: Positive = 1
    accumulation: Positive = 8
    learning_rate: AboveZero = 1e-4
    final_learning_rate: Annotated[float, Meta(ge=0)] = 1e-6
    warmup_steps: Annotated[int, Meta(ge=0)] = 10
    beta: AboveZero = 0.1
    """How closely `dpo` holds to the base model."""
    checkpoints: Positive = 4
    """How many to keep for selection, evenly spaced and ending with the last step."""
    gradient_checkpointing: bool = False
    processes: Positive = 1
    """One for each GPU, through Accelerate. Each takes its own batches."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0

    def __post_init__(self) -> None:
        if self.method == "search_sft":
            raise ValueError(
                "the method `search_sft` was removed, as imitating search did not help; set "
                "`method` to `best_calls` or `sft`. Adapters that it trained still load"
            )
        if self.final_learning_rate > self.learning_rate:
            raise ValueError("`final_learning_rate` is above `learning_rate`")


def check_prompt(method: Method, prompt: Prompt) -> None:
    if method == "best_calls" and prompt.calls is None:
        raise InputError("method `best_calls` needs a calls-only prompt; set `prompt` to `calls`")
    if prompt.calls and method not in ONLINE_METHODS:
        raise InputError(
            f"method `{method}` trains on whole suites, and `prompt` is calls-only; "
            "set `prompt` to another, such as `zero`"
        )


def check_supported(training: Training, backend: Backend) -> None:
    """Refuse what the back end cannot train, before any work."""
    if training.method not in (methods := METHODS[backend.kind]):
        raise InputError(
            f"the {backend.kind} back end cannot train with method `{training.method}`; "
            + (f"it has {', '.join(methods)}" if methods else "use transformers or mlx")
        )
    if training.processes > 1 and backend.kind == "mlx":
        raise InputError("the mlx back end trains in one process; set `processes` to 1")

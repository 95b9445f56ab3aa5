"""The training methods, one module each, and the table that names them."""

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.import_paths import load
from suitesmith.lm.training.methods.base import Method, Preparation
from suitesmith.lm.training.settings import Training

__all__ = ["METHODS", "Method", "Preparation", "check_method", "find_method"]

METHODS = {
    "sft": "suitesmith.lm.training.methods.sft:Sft",
    "self_sft": "suitesmith.lm.training.methods.self_sft:SelfSft",
    "dpo": "suitesmith.lm.training.methods.dpo:Dpo",
    "trace": "suitesmith.lm.training.methods.trace:Trace",
    "best_calls": "suitesmith.lm.training.methods.best_calls:BestCalls",
    "grpo": "suitesmith.lm.training.methods.grpo:Grpo",
}


def find_method(name: str) -> Method:
    """Instantiate a method, given its name in `METHODS` or a user's import path."""
    if name not in METHODS and ":" not in name:
        raise InputError(
            f"there is no method `{name}`; give one of {', '.join(METHODS)}, or your own as "
            "`module:Class`"
        )
    found = load(METHODS.get(name, name))
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise InputError(f"`{name}` is no subclass of {__name__}.Method")
    return found(name)


def check_method(training: Training, prompt: Prompt, backend: Backend) -> Method:
    """Find the method, and raise if it cannot train with these settings."""
    method = find_method(training.method)
    method.check_prompt(prompt)
    if backend.kind == "server" or (backend.kind == "mlx" and method.has_own_trainer):
        raise InputError(
            f"the {backend.kind} back end cannot train with method `{method.name}`; "
            "set `backend.kind` to transformers"
        )
    if backend.kind == "mlx" and (training.processes > 1 or training.trl):
        raise InputError("the mlx back end takes neither `train.processes` nor `train.trl`")
    if training.reward and not method.takes_reward:
        raise InputError(f"method `{method.name}` takes no `train.reward`; `grpo` does")
    if training.reward and not callable(load(training.reward)):
        raise InputError(f"the reward `{training.reward}` is no function")
    return method

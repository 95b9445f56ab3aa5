"""Validation loss: how well a model predicts tests that it was not trained on."""

from collections.abc import Iterable

from suitesmith.errors import InputError
from suitesmith.lm.backends.local import load_engine
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.weights import Weights
from suitesmith.progress import say, track
from suitesmith.records.example import Example


def validation_loss(
    examples: Iterable[Example],
    weights: Weights,
    prompt: Prompt,
    backend: Backend,
    *,
    max_tokens: int = 1024,
) -> float:
    """Mean cross-entropy per target token on the validation split, ignoring row weights."""
    if backend.kind == "server":
        raise InputError("a server reports no loss; use the transformers or mlx back end")
    tokens = ChatTokenizer(weights)
    rows = [
        tokens.example(prompt.request(example), prompt.target(example))
        for example in examples
        if example.split == "validation"
    ]
    limit = min(max_tokens, tokens.context)
    if not (fitting := [row for row in rows if len(row) <= limit]):
        raise InputError(f"none of the {len(rows)} validation rows fits in {limit} tokens")
    if len(fitting) < len(rows):
        say(f"{len(rows) - len(fitting)} of {len(rows)} validation rows are over {limit} tokens")
    engine = load_engine(weights, backend)
    total = sum(engine.loss(row) for row in track(fitting, "loss", total=len(fitting)))
    return total / sum(len(row.target) for row in fitting)

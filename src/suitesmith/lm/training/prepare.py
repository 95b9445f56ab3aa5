"""Turning curated rows into the targets that each method trains on."""

from collections.abc import Iterable
from itertools import islice

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.methods import Preparation, find_method
from suitesmith.lm.training.records import Target
from suitesmith.lm.training.settings import Sampling
from suitesmith.lm.weights import Weights
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.runner import Each


def prepare(
    examples: Iterable[Example],
    method: str,
    weights: Weights,
    prompt: Prompt,
    backend: Backend,
    decoding: Decoding,
    sampling: Sampling,
    each: Each,
    *,
    max_examples: int | None = None,
    max_tokens: int = 1024,
    reasoning: bool = False,
) -> tuple[list[Target], Funnel]:
    """Targets from the first `max_examples` rows of the training split that the method can use."""
    found = find_method(method)
    found.check_prompt(prompt)
    usable = (row for row in examples if row.split == "train")
    requirement = ""
    if found.needs_tests:
        usable, requirement = (row for row in usable if row.tests.strip()), " that have tests"
    elif prompt.calls:
        usable, requirement = (row for row in usable if row.function), " that name a function"
    rows = list(islice(usable, max_examples))
    if not rows:
        raise InputError(f"the curated data has no rows in its training split{requirement}")
    if found.executes and any(row.language != "python" for row in rows):
        raise InputError(f"method `{method}` executes tests, so it needs Python rows")

    given = Preparation(weights, prompt, backend, decoding, sampling, each, max_tokens, reasoning)
    made = found.targets(rows, given)
    if len(made) != len(rows) or not all(isinstance(group, list) for group in made):
        raise InputError(f"method `{method}` must give a list of targets for each row")
    targets = [target for group in made for target in group]
    if not targets:
        raise InputError(
            f"method `{method}` left none of {len(rows)} rows ({found.why_dropped}); "
            "raise `max_examples`"
        )
    empty = made.count([])
    dropped = {found.why_dropped: empty} if empty else {}
    return targets, Funnel(len(rows), len(rows) - empty, dropped, {"targets": len(targets)})

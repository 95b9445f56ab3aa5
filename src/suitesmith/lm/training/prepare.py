"""Turning curated rows into the targets that each method trains on."""

from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.settings import ONLINE_METHODS, Method, Sampling, check_prompt
from suitesmith.lm.weights import Weights
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.runner import Each

_WHY_DROPPED = {"self_sft": "no_killing_sample", "dpo": "no_pair", "trace": "no_trace"}


def prepare(
    examples: Iterable[Example],
    method: Method,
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
    check_prompt(method, prompt)
    usable = (row for row in examples if row.split == "train")
    need = ""
    if method in ("sft", "trace"):
        usable, need = (row for row in usable if row.tests.strip()), " that have tests"
    elif prompt.calls:
        usable, need = (row for row in usable if row.function), " that name a function"
    rows = list(islice(usable, max_examples))
    if not rows:
        raise InputError(f"the curated data has no rows in its training split{need}")
    if method != "sft" and any(row.language != "python" for row in rows):
        raise InputError(f"method `{method}` executes tests, so it needs Python rows")

    # Imported by method, so that a stage depends on the harness only if it uses it.
    if method == "sft":
        made = [
            [target_for(row, prompt.target(row, reasoning=reasoning), weight=row.weight)]
            for row in rows
        ]
    elif method in ONLINE_METHODS:
        made = [[target_for(row, weight=row.weight)] for row in rows]
    elif method == "trace":
        from suitesmith.lm.training.traces import add_traces

        traced = track(each(add_traces, rows), "tracing", total=len(rows))
        made = [
            [target_for(row, prompt.target(replace(row, tests=suite)), weight=row.weight)]
            if suite
            else []
            for row, suite in zip(rows, traced, strict=True)
        ]
    else:
        from suitesmith.lm.training.samples import sampled_targets

        made = sampled_targets(
            rows, method, weights, prompt, backend, decoding, sampling, each, max_tokens
        )

    targets = [target for group in made for target in group]
    dropped = {_WHY_DROPPED[method]: made.count([])} if [] in made else {}
    if not targets:
        raise InputError(
            f"method `{method}` left none of {len(rows)} rows ({_WHY_DROPPED[method]}); "
            "raise `max_examples`"
        )
    return targets, Funnel(
        len(rows), len(rows) - made.count([]), dropped, {"targets": len(targets)}
    )

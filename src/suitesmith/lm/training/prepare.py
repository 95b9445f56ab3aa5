"""What each method trains on."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import Prompt
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.settings import Method, Sampling
from suitesmith.lm.weights import Weights
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.runner import Each

_WHY_DROPPED = {
    "self_sft": "no_killing_sample",
    "dpo": "no_pair",
    "trace": "no_trace",
    "search_sft": "too_few_cases",
}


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
    """Targets from the first `max_examples` rows of the training split."""
    rows = list(islice((row for row in examples if row.split == "train"), max_examples))
    if not rows:
        raise InputError("the curated data has no rows in its training split")
    if method != "sft" and any(row.language != "python" for row in rows):
        raise InputError(f"method `{method}` executes tests, so it needs Python rows")

    # Imported by method, so that a stage depends on the harness only if it uses it.
    if method == "sft":
        made = [
            [target_for(row, prompt.target(row, reasoning=reasoning), weight=row.weight)]
            for row in rows
        ]
    elif method == "grpo":
        made = [[target_for(row)] for row in rows]
    elif method == "trace":
        from suitesmith.lm.training.traces import add_traces

        made = _rewritten(rows, each(add_traces, rows), prompt, "tracing")
    elif method == "search_sft":
        from suitesmith.lm.training.searched import searched_suite

        suites = each(partial(searched_suite, sampling.mutants), rows)
        made = _rewritten(rows, suites, prompt, "searching")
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


def _rewritten(
    rows: Sequence[Example], suites: Iterable[str | None], prompt: Prompt, label: str
) -> list[list[Target]]:
    """Each row's target with a new suite in place of the curated one; none where it got none."""
    return [
        [target_for(row, prompt.target(replace(row, tests=suite)), weight=row.weight)]
        if suite
        else []
        for row, suite in zip(rows, track(suites, label, total=len(rows)), strict=True)
    ]

"""Targets from the model's own suites: the best for `self_sft`, or ranked pairs for `dpo`."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import Prompt, fenced
from suitesmith.lm.tokens import Tokens
from suitesmith.lm.training.judge import judge
from suitesmith.lm.training.records import Target, target_for
from suitesmith.lm.training.settings import Method, Sampling
from suitesmith.lm.weights import Weights
from suitesmith.progress import track
from suitesmith.records.grade import Grade
from suitesmith.records.task import Task
from suitesmith.runner import Each

MAX_PAIRS = 2
MIN_KILLS_BEHIND = 2


class Sample(NamedTuple):
    reply: str
    grade: Grade


def sampled_targets(
    tasks: Sequence[Task],
    method: Method,
    weights: Weights,
    prompt: Prompt,
    backend: Backend,
    decoding: Decoding,
    sampling: Sampling,
    each: Each,
    max_tokens: int,
) -> list[list[Target]]:
    """The targets of each task, for `self_sft` or `dpo`."""
    count = sampling.samples
    completions = load_model(weights, backend).complete(
        [prompt.request(task, seed=seed) for task in tasks for seed in range(count)],
        replace(decoding, temperature=sampling.temperature),
    )
    texts = [completion.text for completion in completions]
    items = [
        (task, list(dict.fromkeys(filter(None, texts[index * count : (index + 1) * count]))))
        for index, task in enumerate(tasks)
    ]
    job = partial(
        judge, level=sampling.level, catalogue=sampling.mutants, max_calls=sampling.max_calls
    )
    graded = each(job, items)
    tokens, made = Tokens(weights, thinking=decoding.thinking), []
    for (task, replies), grades in zip(
        items, track(graded, "grading", total=len(items)), strict=True
    ):
        if method == "self_sft":
            replies = [fenced(grade.suite) for grade in grades]
        samples = [
            Sample(reply, grade)
            for reply, grade in zip(replies, grades, strict=True)
            if len(tokens.example(prompt.request(task), reply)) <= max_tokens
        ]
        if method == "self_sft":
            made.append([target_for(task, sample.reply) for sample in best_first(samples)[:1]])
        else:
            rank = grounded_pairs if sampling.pairs == "grounded" else pairs_as_written
            made.append([target_for(task, a.reply, rejected=b.reply) for a, b in rank(samples)])
    return made


def best_first(samples: Sequence[Sample]) -> list[Sample]:
    """Those that kill once grounded, by most kills and then fewest tests."""
    killing = (sample for sample in samples if sample.grade.grounded_valid and sample.grade.killed)
    return sorted(killing, key=lambda sample: (-sample.grade.killed, sample.grade.tests))


def pairs_as_written(samples: Sequence[Sample]) -> list[tuple[Sample, Sample]]:
    """Pair suites that pass as written with failing ones, first those with only wrong values."""
    chosen = [sample for sample in best_first(samples) if sample.grade.valid]
    failing = (sample for sample in samples if not sample.grade.valid)
    rejected = sorted(failing, key=lambda sample: not sample.grade.killed)
    return list(zip(chosen, rejected, strict=False))[:MAX_PAIRS]


def grounded_pairs(samples: Sequence[Sample]) -> list[tuple[Sample, Sample]]:
    """Pair the suites that kill most with those that are invalid or kill far fewer."""
    if not (ranked := best_first(samples)):
        return []
    bar = max(ranked[0].grade.killed - MIN_KILLS_BEHIND, 0)
    chosen = [sample for sample in ranked if sample.grade.killed > bar]
    weak = (sample for sample in samples if sample not in chosen)
    rejected = sorted(weak, key=lambda sample: (sample.grade.grounded_valid, sample.grade.killed))
    return list(zip(chosen, rejected, strict=False))[:MAX_PAIRS]

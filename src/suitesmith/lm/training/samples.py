"""Sampling and grading the model's own suites, for `self_sft` and `dpo`."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.lm.models import load_model
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.training.judge import grade_replies
from suitesmith.lm.training.methods.base import Preparation
from suitesmith.progress import track
from suitesmith.records.grade import Grade
from suitesmith.records.task import Task
from suitesmith.suites.fences import fenced


class Sample(NamedTuple):
    reply: str
    grade: Grade


def graded_samples(
    tasks: Sequence[Task], given: Preparation, *, corrected: bool = False
) -> list[list[Sample]]:
    """Sample and grade replies to each task, keeping the distinct ones that fit in `max_tokens`.

    With `corrected`, each reply is replaced by its grounded suite.
    """
    prompt, sampling, decoding = given.prompt, given.sampling, given.decoding
    count = sampling.samples
    completions = load_model(given.weights, given.backend).complete(
        [prompt.request(task, seed=seed) for task in tasks for seed in range(count)],
        replace(decoding, temperature=sampling.temperature),
    )
    texts = [completion.text for completion in completions]
    items = [
        (task, list(dict.fromkeys(filter(None, texts[index * count : (index + 1) * count]))))
        for index, task in enumerate(tasks)
    ]
    job = partial(
        grade_replies,
        level=sampling.level,
        catalogue=sampling.mutants,
        max_calls=sampling.max_calls,
    )
    graded = given.each(job, items)
    tokens, made = ChatTokenizer(given.weights, thinking=decoding.thinking), []
    for (task, replies), grades in zip(
        items, track(graded, "grading", total=len(items)), strict=True
    ):
        if corrected:
            replies = [fenced(grade.suite) for grade in grades]
        samples = [
            Sample(reply, grade)
            for reply, grade in zip(replies, grades, strict=True)
            if len(tokens.example(prompt.request(task), reply)) <= given.max_tokens
        ]
        made.append(samples)
    return made


def best_first(samples: Sequence[Sample]) -> list[Sample]:
    """The samples that kill a mutant once grounded, by most kills and then fewest tests."""
    killing = (sample for sample in samples if sample.grade.grounded_valid and sample.grade.killed)
    return sorted(killing, key=lambda sample: (-sample.grade.killed, sample.grade.tests))

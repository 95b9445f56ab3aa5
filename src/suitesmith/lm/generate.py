"""Generating a model's replies to a list of tasks."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.calls import as_completion, draw_calls
from suitesmith.lm.chat import Completion, Decoding, Model, derived_seed
from suitesmith.lm.prompts import Prompt
from suitesmith.progress import say
from suitesmith.records.reply import EMPTY_BECAUSE, Reply
from suitesmith.records.task import Task


class Generated(Struct, frozen=True):
    replies: list[Reply]
    """Ordered like the tasks, then by sample number."""
    seconds: float
    """The time that generation took. Cached replies count with their original time."""
    left_out: tuple[str, ...] = ()
    """The sampling settings that a server refused."""


def generate(
    tasks: Iterable[Task], model: Model, prompt: Prompt, decoding: Decoding, *, seed: int = 0
) -> Generated:
    """Generate `decoding.samples` replies to each task. More samples don't change the first ones.

    `seed` is the adapter's training seed. It is mixed with `decoding.seed`, to vary the samples.
    """
    check_decoding(prompt, decoding)
    slots = [(task, sample) for task in tasks for sample in range(decoding.samples)]
    seeded_tasks = [(task, derived_seed(decoding.seed, seed, sample)) for task, sample in slots]
    completions = _complete(model, prompt, seeded_tasks, replace(decoding, samples=1, seed=0))
    replies = [
        Reply(
            id=task.id,
            sample=sample,
            reply=completion.text,
            prompt_tokens=completion.prompt_tokens,
            tokens=completion.tokens,
            finish=completion.finish,
        )
        for (task, sample), completion in zip(slots, completions, strict=True)
    ]
    for finish, count in Counter(reply.finish for reply in replies).items():
        if finish in EMPTY_BECAUSE:
            say(f"{count} of {len(replies)} replies are empty: {EMPTY_BECAUSE[finish]}")
    return Generated(
        replies,
        sum(completion.seconds for completion in completions),
        tuple(sorted({name for completion in completions for name in completion.left_out})),
    )


def check_decoding(prompt: Prompt, decoding: Decoding) -> None:
    if decoding.samples > 1 and not (decoding.temperature or prompt.calls):
        raise InputError("greedy samples would all be the same; set `temperature` above 0")


def _complete(
    model: Model, prompt: Prompt, seeded_tasks: list[tuple[Task, int]], decoding: Decoding
) -> list[Completion]:
    if prompt.calls is None:
        return model.complete([prompt.request(t, seed=seed) for t, seed in seeded_tasks], decoding)
    drawn = draw_calls(model, prompt, seeded_tasks, decoding, prompt.calls.count)
    return [as_completion(task, own) for (task, _), own in zip(seeded_tasks, drawn, strict=True)]

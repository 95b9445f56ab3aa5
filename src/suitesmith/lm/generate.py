"""One reply for each task."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from suitesmith.lm.chat import Decoding, Model
from suitesmith.lm.prompts import Prompt
from suitesmith.progress import say
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task

_WARNINGS = {
    "prompt_too_long": "the prompt does not fit the model's context",
    "no_content": "the model wrote nothing but reasoning; raise `max_new_tokens`",
}


class Generated(Struct, frozen=True):
    replies: list[Reply]
    seconds: float
    """What generating took, even where the replies now came from the cache."""


def generate(
    tasks: Iterable[Task], model: Model, prompt: Prompt, decoding: Decoding, *, seed: int = 0
) -> Generated:
    tasks = list(tasks)
    completions = model.complete([prompt.request(task, seed=seed) for task in tasks], decoding)
    replies = [
        Reply(
            id=t.id, reply=c.text, prompt_tokens=c.prompt_tokens, tokens=c.tokens, finish=c.finish
        )
        for t, c in zip(tasks, completions, strict=True)
    ]
    for finish, count in Counter(reply.finish for reply in replies).items():
        if finish in _WARNINGS:
            say(f"{count} of {len(replies)} replies are empty: {_WARNINGS[finish]}")
    return Generated(replies, sum(completion.seconds for completion in completions))

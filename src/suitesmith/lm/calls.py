"""Calls-only decoding: the model writes arguments, and nothing else.

Each call is an independent sample that continues `assert f` up to the closing bracket. The calls
become a suite whose expected values are `...`, for execution to fill in.
"""

import ast
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.lm.chat import Completion, Decoding, Model, Request, derived_seed
from suitesmith.lm.prompts import Prompt
from suitesmith.records.reply import EMPTY_BECAUSE, Finish
from suitesmith.records.task import Task
from suitesmith.suites.calls import suite_of
from suitesmith.suites.fences import fenced
from suitesmith.suites.script import parse


class CallSamples(Struct, frozen=True):
    """The calls that were sampled for one function."""

    calls: list[str]
    """The samples that parse as calls, such as `f(1, [])`, in order and with repeats."""
    completions: list[Completion]


def draw_calls(
    model: Model,
    prompt: Prompt,
    seeded_tasks: Sequence[tuple[Task, int]],
    decoding: Decoding,
    count: int,
) -> list[CallSamples]:
    """Sample `count` calls for each task and seed."""
    assert prompt.calls is not None
    requests = [prompt.request(task, seed=seed) for task, seed in seeded_tasks]
    completions = model.complete(
        [
            replace(request, seed=derived_seed(request.seed, index))
            for request in requests
            for index in range(count)
        ],
        prompt.calls.decoding(decoding),
    )
    drawn = []
    for index, ((task, _), request) in enumerate(zip(seeded_tasks, requests, strict=True)):
        own = completions[index * count : (index + 1) * count]
        calls = (call_in(completion.text, request, task) for completion in own)
        drawn.append(CallSamples([call for call in calls if call], own))
    return drawn


def call_in(reply: str, request: Request, task: Task) -> str | None:
    """Extract a reply's call, such as `f(1, [])`; None if it isn't a call, or could cheat."""
    call = f"{task.function}{reply.removeprefix(request.prefill)}"
    try:
        [statement] = parse(call).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    match statement:
        case ast.Expr(ast.Call(func=ast.Name(name) as callee)) if name == task.function:
            others = (node for node in ast.walk(statement) if node is not callee)
            return None if any(_is_barred(node, name) for node in others) else call
    return None


def as_completion(task: Task, drawn: CallSamples) -> Completion:
    """Join the samples into one suite. It counts as cut off only if no call was complete."""
    suite, first = suite_of(task, drawn.calls), drawn.completions[0]
    finish: Finish = "stop" if suite else first.finish
    return replace(
        first,
        text=fenced(suite) if suite else "",
        finish=finish,
        tokens=sum(completion.tokens for completion in drawn.completions),
        seconds=sum(completion.seconds for completion in drawn.completions),
    )


def why_no_call(drawn: Iterable[CallSamples]) -> str | None:
    """Explain why the samples hold no call, if a limit such as the token cap is to blame."""
    finishes = {completion.finish for own in drawn for completion in own.completions}
    if finishes == {"length"}:
        return "every call was cut off; raise the token cap"
    return "; ".join(why for finish, why in EMPTY_BECAUSE.items() if finish in finishes) or None


def _is_barred(node: ast.AST, function: str) -> bool:
    """Whether `node` could let an argument cheat: `function` itself, a dunder, `eval`, etc."""
    name = getattr(node, "attr", None) or getattr(node, "id", "")
    if isinstance(node, ast.Name) and name == function:
        return True
    return bool(re.fullmatch(r"__\w+__|getattr|globals|locals|vars|eval|exec|open", name))

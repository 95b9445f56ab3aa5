"""Asking a model to draft tests for a user's modules, which `write` then builds on."""

import ast
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.grade.repair import repair
from suitesmith.lm import models
from suitesmith.lm.backends.settings import Device
from suitesmith.lm.calls import draw_calls, suite_of
from suitesmith.lm.chat import Decoding, Model
from suitesmith.lm.kills import cover, kills_by_call
from suitesmith.lm.prompts import Calls, Prompt, fenced
from suitesmith.mutants import mutate
from suitesmith.records.grade import Change
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.suites.script import Script
from suitesmith.synthesis.attempts import evaluate, sample_mutants, without_secrets
from suitesmith.synthesis.loop import PRIVATE, debug_files
from suitesmith.synthesis.settings import LoopSettings

CALLS_PROMPT = Prompt(
    system="You write pytest tests, with varied inputs that reach every branch of the function.",
    user="$code",
    prefill=(
        "```python\nfrom $module import $function\n\n\ndef test_$function():\n    assert $function"
    ),
    calls=Calls(count=24, max_tokens=64),
)
"""The pipeline's `calls` prompt, so that adapters trained on it fit, with higher limits."""
_SMALL = 1e9
"""In parameters. A smaller model seldom finishes a whole test file."""


class ModelOptions(NamedTuple):
    name: str
    endpoint: str | None = None
    device: Device = "auto"
    fields: Sequence[str] = ()
    """For a server, each as `KEY=VALUE`."""
    form: Literal["auto", "calls", "file"] = "auto"
    """`auto` is `calls` for a small local model, unless `rounds` is given."""
    rounds: int | None = None
    max_tokens: int | None = None


class Drafted(NamedTuple):
    suite: str
    """A passing suite; empty if the model gave nothing of use."""
    note: str
    """What came of asking the model, for the user."""
    changes: tuple[Change, ...] = ()
    """Among them, the values that the model expected and the code did not give."""


def draft_tests(
    tasks: Sequence[Task], options: ModelOptions, each: Each, sandbox: Sandbox
) -> list[Drafted]:
    """A draft for each task. No prompt holds a secret of its project."""
    if options.form == "calls" and options.rounds:
        raise InputError("--rounds repairs a whole file, so it can't go with --draft calls")
    if options.max_tokens is not None and options.max_tokens < 1:
        raise InputError(f"--max-tokens must be at least 1, not {options.max_tokens}")
    model = models.open_model(
        options.name,
        endpoint=options.endpoint,
        device=options.device,
        fields=_parsed(options.fields),
    )
    asked = [task for task in tasks if mutate(task.source, "default", function=task.function)]
    automatic = options.form == "auto" and options.rounds is None
    if options.form == "calls" or (automatic and models.is_smaller(model, _SMALL)):
        drafts = _from_calls(asked, model, options, each, sandbox)
    else:
        drafts = _from_loop(asked, model, options, each, sandbox)
    by_task = dict(zip(asked, drafts, strict=True))
    nothing = Drafted("", "the model was not asked, as the code has no mutants")
    return [by_task.get(task, nothing) for task in tasks]


def _parsed(fields: Sequence[str]) -> Mapping[str, Any]:
    """A value is JSON if it can be, and otherwise text."""
    parsed = {}
    for field in fields:
        key, equals, value = field.partition("=")
        if not (key and equals):
            raise InputError("--field takes KEY=VALUE, such as reasoning_effort=low")
        try:
            parsed[key] = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            parsed[key] = value
    return parsed


def _from_loop(
    tasks: Sequence[Task], model: Model, options: ModelOptions, each: Each, sandbox: Sandbox
) -> list[Drafted]:
    settings = LoopSettings(reasoning=False)
    if options.rounds is not None:
        settings = replace(settings, rounds=options.rounds)
    if cap := options.max_tokens:
        settings = replace(settings, decoding=replace(settings.decoding, max_new_tokens=cap))
    outcomes = debug_files(model, tasks, settings, partial(each, evaluate), sandbox=sandbox)
    return [
        Drafted(o.suite, f"the model's file has {_count(o.cases, 'case')}; {o.stopped}", o.changes)
        for o in outcomes
    ]


def _from_calls(
    tasks: Sequence[Task], model: Model, options: ModelOptions, each: Each, sandbox: Sandbox
) -> list[Drafted]:
    assert CALLS_PROMPT.calls is not None
    settings = replace(
        CALLS_PROMPT.calls, max_tokens=options.max_tokens or CALLS_PROMPT.calls.max_tokens
    )
    secrets = {project: find_secrets(project, sandbox) for project in {t.project for t in tasks}}
    public = [task for task in tasks if not secrets[task.project].is_private(task.path)]
    shown = [(task, one) for task in public for one in _functions(task, secrets[task.project])]
    questions = [(function, 0) for _, function in shown]
    prompt = replace(CALLS_PROMPT, calls=settings)
    calls: dict[Task, dict[str, list[str]]] = {task: {} for task in public}
    drawn = draw_calls(model, prompt, questions, Decoding(), settings.count)
    for (task, function), own in zip(shown, drawn, strict=True):
        calls[task][str(function.function)] = own.calls
    drafts = dict(zip(public, each(_best_calls, list(calls.items())), strict=True))
    return [drafts.get(task, Drafted("", PRIVATE)) for task in tasks]


def _functions(task: Task, secrets: Secrets) -> list[Task]:
    """Each function in focus with only its own source, which keeps the prompt short."""
    script = Script(task.source.removeprefix("\ufeff"))
    defined = {node.name: node for node in script.tree.body if isinstance(node, ast.FunctionDef)}
    return [
        replace(task, function=name, source=secrets.redact(script.source(node)))
        for name, node in defined.items()
        if (name == task.function if task.function else name != "main" and name[0] != "_")
    ]


def _best_calls(runner: Runner, item: tuple[Task, dict[str, list[str]]]) -> Drafted:
    """Keep a few calls that together kill as much as all do, and assert their real results."""
    task, by_function = item
    if not by_function:
        return Drafted(
            "", "there is no function to ask for calls of; for classes, use --draft file"
        )
    chosen = []
    for name, calls in by_function.items():
        mutants = sample_mutants(
            replace(task, function=name), "default", LoopSettings().max_mutants
        )
        chosen += cover(kills_by_call(runner, task, calls, mutants))
    grounded = repair(runner, task, fenced(suite_of(task, chosen)))
    secrets = find_secrets(task.project, runner.sandbox)
    suite = without_secrets(grounded.suite, secrets) if grounded.grounded_valid else ""
    written, kept = sum(map(len, by_function.values())), len(Script(suite).tests)
    return Drafted(suite, f"the model wrote {_count(written, 'call')}, and {kept} were kept")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

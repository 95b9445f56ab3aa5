"""Asking a model to draft tests for what `write`'s search left of a user's modules."""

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
from suitesmith.records.gap import Gap
from suitesmith.records.grade import Change
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import names_in
from suitesmith.synthesis.attempts import evaluate, spread, without_secrets
from suitesmith.synthesis.loop import debug_files
from suitesmith.synthesis.settings import LoopSettings, Repairs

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


class Drafter:
    def __init__(self, options: ModelOptions) -> None:
        """Refuses bad options at once, so that no search is done in vain."""
        if options.form == "calls" and options.rounds:
            raise InputError("--rounds repairs a whole file, so it can't go with --draft calls")
        if options.max_tokens is not None and options.max_tokens < 1:
            raise InputError(f"--max-tokens must be at least 1, not {options.max_tokens}")
        self._options = options
        self._model = models.open_model(
            options.name,
            endpoint=options.endpoint,
            device=options.device,
            fields=_parsed(options.fields),
        )

    def draft(self, gaps: Sequence[Gap], each: Each, sandbox: Sandbox) -> list[Drafted]:
        """A draft for each gap. No prompt holds a secret of its project."""
        model, options = self._model, self._options
        automatic = options.form == "auto" and options.rounds is None
        of_calls = options.form == "calls" or (automatic and models.is_smaller(model, _SMALL))
        ask = _from_calls if of_calls else _from_loop
        drafts = iter(ask([gap for gap in gaps if gap.mutants], model, options, each, sandbox))
        nothing = Drafted("", "the model was not asked, as the search left no mutant alive")
        return [next(drafts) if gap.mutants else nothing for gap in gaps]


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
    gaps: Sequence[Gap], model: Model, options: ModelOptions, each: Each, sandbox: Sandbox
) -> list[Drafted]:
    settings = LoopSettings(reasoning=False, repairs=Repairs(coverage=False))
    if options.rounds is not None:
        settings = replace(settings, rounds=options.rounds)
    if cap := options.max_tokens:
        settings = replace(settings, decoding=replace(settings.decoding, max_new_tokens=cap))
    tasks, by_id = [gap.task for gap in gaps], {gap.task.id: gap for gap in gaps}
    evaluator = partial(each, evaluate)
    outcomes = debug_files(model, tasks, settings, evaluator, gaps=by_id, sandbox=sandbox)
    return [
        Drafted(o.suite, f"the model's file has {_count(o.cases, 'case')}; {o.stopped}", o.changes)
        for o in outcomes
    ]


def _from_calls(
    gaps: Sequence[Gap], model: Model, options: ModelOptions, each: Each, sandbox: Sandbox
) -> list[Drafted]:
    assert CALLS_PROMPT.calls is not None
    settings = replace(
        CALLS_PROMPT.calls, max_tokens=options.max_tokens or CALLS_PROMPT.calls.max_tokens
    )
    prompt = replace(CALLS_PROMPT, calls=settings)
    secrets = {gap.task.project: find_secrets(gap.task.project, sandbox) for gap in gaps}
    shown = [_functions(gap, secrets[gap.task.project]) for gap in gaps]
    questions = [(function, 0) for functions in shown for function in functions]
    drawn = iter(draw_calls(model, prompt, questions, Decoding(), settings.count))
    calls = [[call for _ in functions for call in next(drawn).calls] for functions in shown]
    return list(each(_best_calls, list(zip(gaps, calls, strict=True))))


def _functions(gap: Gap, secrets: Secrets) -> list[Task]:
    """The functions that have a gap or call one that has. Short prompts hold only their source."""
    task = gap.task
    script = Script(task.source.removeprefix("\ufeff"))
    defined = {node.name: node for node in script.tree.body if isinstance(node, ast.FunctionDef)}
    return [
        replace(task, function=name, source=secrets.redact(script.source(node)))
        for name, node in defined.items()
        if (name == task.function if task.function else name != "main" and name[0] != "_")
        and not {name, *names_in(node)}.isdisjoint(gap.names)
    ]


def _best_calls(runner: Runner, item: tuple[Gap, list[str]]) -> Drafted:
    """Keep a few calls that together kill as much as all do, and assert their real results."""
    (gap, calls), task = item, item[0].task
    if not calls:
        return Drafted("", "the model wrote no call of a function; for classes, use --draft file")
    chosen = cover(
        kills_by_call(runner, task, calls, spread(gap.mutants, LoopSettings().max_mutants))
    )
    grounded = repair(runner, task, fenced(suite_of(task, chosen)))
    secrets = find_secrets(task.project, runner.sandbox)
    suite = without_secrets(grounded.suite, secrets) if grounded.grounded_valid else ""
    written, kept = len(calls), len(Script(suite).tests)
    return Drafted(suite, f"the model wrote {_count(written, 'call')}, and {kept} were kept")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"

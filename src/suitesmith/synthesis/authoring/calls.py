"""`--draft calls`: a small model writes only calls, aimed at the mutants that the search missed."""

import ast
from collections.abc import Sequence

from msgspec.structs import replace

from suitesmith.grade.repair import repair
from suitesmith.lm.calls import CallSamples, draw_calls, why_no_call
from suitesmith.lm.chat import Decoding, Model
from suitesmith.lm.kills import cover, kills_by_call
from suitesmith.lm.prompts import Calls, Prompt
from suitesmith.mutants.grouping import group_by_statement
from suitesmith.records.task import Task
from suitesmith.runner import Each, Runner
from suitesmith.runner.secrets import Secrets, find_secrets
from suitesmith.sandbox import Sandbox
from suitesmith.search.suite_runner import SuiteRunner
from suitesmith.suites.calls import suite_of
from suitesmith.suites.fences import fenced
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import names_in
from suitesmith.synthesis.attempts import evenly_spaced, without_secrets
from suitesmith.synthesis.authoring.draft import SuiteDraft
from suitesmith.write.drafts import missed_by_search
from suitesmith.write.searching import Searched

_CALLS = Calls(count=24, max_tokens=64)
CALLS_PROMPT = Prompt(
    system="You write pytest tests, with varied inputs that reach every branch of the function.",
    user="$code",
    prefill=(
        "```python\nfrom $module import $function\n\n\ndef test_$function():\n    assert $function"
    ),
    calls=_CALLS,
)
"""The pipeline's `calls` prompt, so that adapters trained on it work here. Limits are higher."""
_MAX_MUTANTS = 200


def draft_calls(
    model: Model, modules: Sequence[Searched], max_tokens: int | None, each: Each, sandbox: Sandbox
) -> list[SuiteDraft]:
    prompt = replace(
        CALLS_PROMPT, calls=replace(_CALLS, max_tokens=max_tokens or _CALLS.max_tokens)
    )
    drafts: list[SuiteDraft] = list(each(_left_by_search, modules))
    secrets = {m.task.project: find_secrets(m.task.project, sandbox) for m in modules}
    shown = [_target_functions(draft, secrets[draft.task.project]) for draft in drafts]
    questions = [(function, 0) for functions in shown for function in functions]
    drawn = iter(
        draw_calls(model, prompt, questions, Decoding(), _CALLS.count) if questions else ()
    )
    own = [[next(drawn) for _ in functions] for functions in shown]
    return list(each(_best_calls, list(zip(drafts, own, strict=True))))


def _left_by_search(runner: Runner, module: Searched) -> SuiteDraft:
    left = missed_by_search(SuiteRunner(runner, module.task, module.options.workers), module)
    return SuiteDraft(task=module.task, mutants=left, is_calls_only=True)


def _target_functions(draft: SuiteDraft, secrets: Secrets) -> list[Task]:
    """A task for each public function that holds a mutant, or uses a definition that does.

    Each task's source is that function alone. With a function in focus, only it is considered.
    """
    task = draft.task
    mutated = {g.function.partition(".")[0] for g in group_by_statement(task.source, draft.mutants)}
    script = Script(task.source.removeprefix("\ufeff"))
    defined = {node.name: node for node in script.tree.body if isinstance(node, ast.FunctionDef)}
    return [
        replace(task, function=name, source=secrets.redact(script.source(node)))
        for name, node in defined.items()
        if (name == task.function if task.function else name != "main" and name[0] != "_")
        and not mutated.isdisjoint({name, *names_in(node)})
    ]


def _best_calls(runner: Runner, item: tuple[SuiteDraft, list[CallSamples]]) -> SuiteDraft:
    """Keep a few calls that cover every killed mutant, and assert their results."""
    draft, drawn = item
    task, calls = draft.task, [call for own in drawn for call in own.calls]
    if not draft.mutants:
        return replace(draft, note="the model was not asked, as the search left no mutant alive")
    if not drawn:
        return replace(draft, note="the model was not asked; for classes, use --draft file")
    if not calls:
        return replace(draft, note=why_no_call(drawn) or "the model wrote no call")
    chosen = cover(kills_by_call(runner, task, calls, evenly_spaced(draft.mutants, _MAX_MUTANTS)))
    grounded = repair(runner, task, fenced(suite_of(task, chosen)))
    secrets = find_secrets(task.project, runner.sandbox)
    suite = without_secrets(grounded.suite, secrets) if grounded.grounded_valid else ""
    note = f"of the model's {len(calls)} calls, {len(Script(suite).tests)} were kept"
    return replace(draft, suite=suite, note=note)

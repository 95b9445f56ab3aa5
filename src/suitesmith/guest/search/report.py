"""Converting a chosen case to source code fragments, which the host assembles into a test."""

from typing import Any

from ..values.expectation import Expectation
from .model.cases import OPENER, SURROUNDINGS, Call
from .model.problems import UnusableCase
from .run.executor import Execution, Executor
from .run.script import CaseScript
from .run.state import CAUGHT, MESSAGE, RAISES, RESULT, RUN, STDERR, STDOUT, WARNS, Key

_STEP_FIELDS = {RUN: "run", MESSAGE: "message", RAISES: "raises", WARNS: "warns"}
_STREAMS = {STDOUT: "out", STDERR: "err"}


def describe(execution: Execution, needless: set[Key], executor: Executor) -> dict[str, Any]:
    """Build the fields of a `search.reports.FoundCase`, leaving out the `needless` checks.

    Raises `UnusableCase` if the case can't be written as source code.
    """
    state = executor.write(execution.case)
    script = state.script
    assert script is not None
    steps: list[dict[str, Any]] = [
        {"name": call.operation.name, "template": call.operation.template, "arguments": arguments}
        | {"checks": [], "output": [], "rebinds": call.operation.rebinds}
        | {"constructs": call.operation.constructs, "options": _options_of(call)}
        for call, arguments in zip(execution.case[OPENER:], script.arguments, strict=True)
    ]
    wanted = {(at, target) for at, target, _ in execution.optional - needless}
    project = executor.surroundings.context.project
    module = project.module.__name__
    for key, found in state.outcome.items():
        at, target, view = key
        is_left_out = (at, target) not in wanted if key in state.optional else key in needless
        if is_left_out:
            continue
        if target in _STEP_FIELDS:
            steps[at - OPENER][_STEP_FIELDS[target]] = found
            continue
        script.imports.update(found.imports)
        view = found.view.replace("{}", view)
        if at == SURROUNDINGS:
            is_global = key in state.optional and target.startswith(f"{module}.")
            subject = script.module(module) + target[len(module) :] if is_global else target
            script.checks.append(_assertion(view.replace("{}", subject), found, script))
        elif target.startswith(CAUGHT):
            subject = view.replace("{}", target)
            steps[at - OPENER].setdefault("details", []).append(_assertion(subject, found, script))
        elif target in _STREAMS:
            check = (_STREAMS[target], view, found.operator, found.text)
            steps[at - OPENER]["output"].append(check)
        else:
            argument = None if target == RESULT else target
            steps[at - OPENER]["checks"].append((argument, view, found.operator, found.text))
    if private := next(filter(project.is_private_import, sorted(script.imports)), None):
        raise UnusableCase(f"its test would use a library's private name ({private.split()[-1]})")
    return {
        "steps": steps,
        "imports": sorted(script.imports),
        "helpers": sorted(script.helpers),
        "decorators": list(dict.fromkeys(script.decorators)),
        "setup": script.setup,
        "checks": script.checks,
        "tags": script.tags,
    }


def _options_of(call: Call) -> list[str]:
    required = {each.name for each in call.operation.parameters if each.required}
    return [name for name, keyword, _ in call.passed if keyword and name not in required]


def _assertion(subject: str, expected: Expectation, script: CaseScript) -> str:
    if subject.startswith("os.environ"):
        script.imports.add("import os")
    if "json.loads(" in subject:
        script.imports.add("import json")
    if subject.endswith((".exists()", ".is_dir()", ".called")):
        return f"assert not {subject}" if expected.text == "False" else f"assert {subject}"
    return f"assert {subject} {expected.operator} {expected.text}"

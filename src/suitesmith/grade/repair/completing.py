"""Adding an exact assert after a partial one, such as `assert "x" in result`.

Repair turns a failing partial assert into an exact one. If a passing one were left alone, it would
kill fewer mutants, and training would reward a model for being wrong.
"""

import ast
from itertools import groupby

from suitesmith.grade.repair.observations import Observations
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.suites.asserts import inner_result
from suitesmith.suites.flow import Rank
from suitesmith.suites.syntax import last_name, names_in

MAX_LENGTH = 600
"""The most characters in an added value. A longer one would swamp the model's own test."""


def complete(outline: Outline, observations: Observations) -> None:
    """After each run of asserts, add `assert result == value` for each partly checked result."""
    for _, run in groupby(outline.steps, lambda step: step.comparison and step.node.col_offset):
        by_result: dict[str, list[OutlineStep]] = {}
        for step in run:
            if result := _result(step, outline):
                by_result.setdefault(outline.script.source(result), []).append(step)
        for text, steps in by_result.items():
            events = observations.seen.get(steps[-1], [])
            seen = (event for step in steps for event in observations.seen.get(step, []))
            if any(map(_is_exact, steps)) or not all(event.passed for event in seen):
                continue
            if len(events) == 1 and (value := events[0].whole) and len(value.text) <= MAX_LENGTH:
                condition, imports = value.expectation.check(text)
                script, node = outline.script, steps[-1].node
                if script.starts_line(node):
                    script.append(node, f"\n{script.margin(node)}assert {condition}")
                    script.require(imports)
                    script.note("completed", steps[-1].test, after=condition)


def is_partial(step: OutlineStep, outline: Outline) -> bool:
    return _result(step, outline) is not None and not _is_exact(step)


def _result(step: OutlineStep, outline: Outline) -> ast.expr | None:
    """The expression whose value `step` checks, or None if it may be unsafe to evaluate again."""
    if step.comparison is None:
        return None
    core = inner_result(step.comparison.subject, step.flow)
    if isinstance(core, ast.Call):
        functions = outline.interface.functions
        return core if last_name(core) in functions and names_in(core) <= functions else None
    return core if isinstance(core, ast.Name) and step.flow.rank(core) == Rank.RESULT else None


def _is_exact(step: OutlineStep) -> bool:
    """Whether `step` compares the whole result, perhaps through `list`, `sorted` or `round`."""
    check = step.comparison
    return (
        check is not None
        and check.expected is not None
        and (
            inner_result(check.subject, step.flow) is check.subject
            or last_name(check.subject) in ("list", "set", "sorted", "round")
        )
    )

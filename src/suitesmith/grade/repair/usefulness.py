"""Whether a statement can tell right code from wrong."""

import ast

from suitesmith.grade.repair.outline import Outline, Step, is_transparent
from suitesmith.grade.repair.tables import definition
from suitesmith.suites.asserts import Comparison
from suitesmith.suites.flow import Rank
from suitesmith.suites.script import Function, last_name

_CATCH_ALL = ("", "Exception", "BaseException", "AssertionError")


def real_checks(outline: Outline) -> list[Step]:
    """The steps that check something which depends on the code under test."""
    running = {s.test for s in outline.steps if s.test and s.flow.rank(s.node) >= Rank.BUILT}
    functions = (node for node in ast.walk(outline.script.tree) if isinstance(node, Function))
    helpers = {function.name for function in functions if _can_fail(function, set())}
    return [s for s in outline.steps if s.test in running and _is_real(s, outline, helpers)]


def _is_real(step: Step, outline: Outline, helpers: set[str]) -> bool:
    node = step.node
    if step.comparison:
        return step.flow.rank(step.comparison.condition) > Rank.UNRELATED and not _is_hollow(
            step, step.comparison, outline
        )
    if isinstance(node, ast.If):  # Such as `if f(1) != 2: pytest.fail()`.
        return step.flow.rank(node.test) > Rank.UNRELATED and _can_fail(node, helpers)
    if isinstance(node, Function | ast.ClassDef) or (
        is_transparent(node) and not any(last_name(n) == "warns" for n in ast.walk(node))
    ):
        return False
    if isinstance(node, ast.Try):
        for handler in node.handlers:
            if last_name(handler.type or node) in _CATCH_ALL and not _can_fail(handler, helpers):
                return False
    return step.flow.rank(node) > Rank.UNRELATED and _can_fail(node, helpers)


def _can_fail(node: ast.AST, helpers: set[str]) -> bool:
    for part in ast.walk(node):
        if isinstance(part, ast.Assert) and not _is_true(part.test):
            return True
        if isinstance(part, ast.Raise) and last_name(part.exc or part) == "AssertionError":
            return True
        if isinstance(part, ast.Call):
            name = last_name(part)
            if name.startswith("assert") or name in ("raises", "warns", "fail", *helpers):
                return True
    return False


def _is_true(condition: ast.expr) -> bool:
    match condition:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(items):
            return bool(items)
        case ast.BoolOp(ast.Or(), values):
            return any(map(_is_true, values))
    return False


def _is_hollow(step: Step, check: Comparison, outline: Outline) -> bool:
    """Always true, about the function rather than its results, or a result compared with itself."""

    def resolved(node: ast.expr) -> str:
        scope = outline.script.tests[step.test]
        return ast.dump((definition(node, [scope]) if isinstance(node, ast.Name) else None) or node)

    subject = check.subject
    while isinstance(subject, ast.Attribute) and subject.attr.startswith("__"):
        subject = subject.value
    target = outline.target
    uncalled = isinstance(subject, ast.Name | ast.Attribute) and last_name(subject) in (
        *(target.functions | target.classes),
        target.module,
    )
    same = check.expected is not None and resolved(check.expected) == resolved(check.subject)
    return uncalled or _is_true(check.condition) or (same and not _was_handed(step, check))


def _was_handed(step: Step, check: Comparison) -> bool:
    """`items = [1]; f(items); assert items == [1]` does check something."""
    return step.flow.rank(check.subject) == Rank.HANDED_OVER and not (
        check.expected and ast.dump(check.expected) == ast.dump(check.subject)
    )

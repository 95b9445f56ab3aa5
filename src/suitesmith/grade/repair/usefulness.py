"""Finding a suite's real checks: those that can fail, and depend on the code under test."""

import ast

from suitesmith.grade.repair.outline import Outline, OutlineStep, propagates_failures
from suitesmith.grade.repair.tables import definition
from suitesmith.suites.asserts import ParsedAssert
from suitesmith.suites.checks import can_fail, helpers_in, truth
from suitesmith.suites.flow import Rank
from suitesmith.suites.syntax import Function, last_name


def real_checks(outline: Outline) -> list[OutlineStep]:
    running = {s.test for s in outline.steps if s.test and s.flow.rank(s.node) >= Rank.BUILT}
    helpers = helpers_in(outline.script.tree)
    return [s for s in outline.steps if s.test in running and _is_real(s, outline, helpers)]


def _is_real(step: OutlineStep, outline: Outline, helpers: dict[str, Function]) -> bool:
    node = step.node
    if step.comparison:
        return step.flow.rank(step.comparison.condition) > Rank.UNRELATED and not _is_trivial(
            step, step.comparison, outline
        )
    if isinstance(node, ast.If):  # Such as `if f(1) != 2: pytest.fail()`.
        return step.flow.rank(node.test) > Rank.UNRELATED and can_fail(node, helpers)
    if isinstance(node, Function | ast.ClassDef) or (
        propagates_failures(node) and not any(last_name(n) == "warns" for n in ast.walk(node))
    ):
        return False
    return step.flow.rank(node) > Rank.UNRELATED and can_fail(node, helpers)


def _is_trivial(step: OutlineStep, check: ParsedAssert, outline: Outline) -> bool:
    """Whether a check is always true, never calls the function, or compares a value to itself."""

    def resolved(node: ast.expr) -> str:
        scope = outline.script.tests[step.test]
        return ast.dump((definition(node, [scope]) if isinstance(node, ast.Name) else None) or node)

    subject = check.subject
    while isinstance(subject, ast.Attribute) and subject.attr.startswith("__"):
        subject = subject.value
    interface = outline.interface
    uncalled = isinstance(subject, ast.Name | ast.Attribute) and last_name(subject) in (
        *(interface.functions | interface.classes),
        interface.module,
    )
    same = check.expected is not None and resolved(check.expected) == resolved(check.subject)
    return uncalled or bool(truth(check.condition)) or (same and not _was_passed_in(step, check))


def _was_passed_in(step: OutlineStep, check: ParsedAssert) -> bool:
    """Whether the code may have changed the subject, as in `a = [1]; f(a); assert a == [1]`."""
    return step.flow.rank(check.subject) == Rank.PASSED_IN and not (
        check.expected and ast.dump(check.expected) == ast.dump(check.subject)
    )

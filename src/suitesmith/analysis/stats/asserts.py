"""What the checks in a suite look like, and why the ones that fail do."""

import ast
import re
import warnings
from collections import Counter

from suitesmith.records.grade import Grounded
from suitesmith.records.run import function_of

LITERAL = "== literal"
UNFILLED = ("== computed", "approx", "is", "in", "ordering or !=", "truthiness")
"""The kinds of assert that the study's fill leaves alone, in the order in which it blames them."""
KINDS = (LITERAL, *UNFILLED, "raises", "assert method")

_EXCEPTION = re.compile(r"(?!AssertionError\b|Failed\b)[A-Za-z_][\w.]*(:|$)")


def count_asserts(suite: str) -> Counter[str]:
    return Counter(_kinds(_parse(suite)))


def count_failures(grounded: Grounded) -> Counter[str]:
    """The study's taxonomy of the tests that still fail after the fill."""
    module = _parse(grounded.suite)
    return Counter(
        _cause(failure.message, _kinds(_find(module, failure.test)))
        for failure in grounded.failures
    )


def _cause(message: str, kinds: list[str]) -> str:
    if "DID NOT RAISE" in message:
        return "expected exception not raised"
    if _EXCEPTION.match(message):
        return "unexpected exception"
    for kind in UNFILLED:
        if kind in kinds:
            return f"unfilled assert: {kind}"
    return "only literals: not deterministic?" if set(kinds) == {LITERAL} else "unclassified"


def _parse(suite: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as a model's invalid escapes.
            return ast.parse(suite)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _find(module: ast.Module, node_id: str) -> ast.AST:
    """The definition behind `TestA::test_b[1]`. Of two with one name, Python keeps the last."""
    scope: ast.AST = module
    for name in function_of(node_id).split("::"):
        named = [node for node in ast.iter_child_nodes(scope) if getattr(node, "name", "") == name]
        scope = named[-1] if named else ast.Pass()
    return scope


def _kinds(tree: ast.AST) -> list[str]:
    kinds = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            kinds.append(_kind(node.test))
        elif _called(node) in ("raises", "assertRaises", "assertRaisesRegex"):
            kinds.append("raises")
        elif _called(node).startswith("assert"):
            kinds.append("assert method")
    return kinds


def _kind(condition: ast.expr) -> str:
    match condition:
        case ast.Compare() if any(_called(node) == "approx" for node in ast.walk(condition)):
            return "approx"
        case ast.Compare(ops=[ast.Eq()], comparators=[expected]) if _is_literal(expected):
            return LITERAL
        case ast.Compare(ops=[ast.Eq(), *_]):
            return "== computed"
        case ast.Compare(ops=[ast.Is() | ast.IsNot(), *_]):
            return "is"
        case ast.Compare(ops=[ast.In() | ast.NotIn(), *_]):
            return "in"
        case ast.Compare():
            return "ordering or !="
    return "truthiness"


def _called(node: ast.AST) -> str:
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return False
    return True

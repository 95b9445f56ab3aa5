"""Counting a suite's asserts by kind, and its failing tests by cause."""

import ast
import re
from collections import Counter

from suitesmith.errors import Reject
from suitesmith.guest.case_names import function_of
from suitesmith.records.grade import Grounded
from suitesmith.suites.asserts import LITERAL, UNFILLED, assert_kinds
from suitesmith.suites.syntax import parse

_EXCEPTION = re.compile(r"(?!AssertionError\b|Failed\b)[A-Za-z_][\w.]*(:|$)")


def count_asserts(suite: str) -> Counter[str]:
    return Counter(assert_kinds(_parse(suite)))


def count_failures(grounded: Grounded) -> Counter[str]:
    """Count the tests that fail after values are filled in, by the published study's categories."""
    module = _parse(grounded.suite)
    return Counter(
        _cause(failure.message, assert_kinds(_find(module, failure.test)))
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
        return parse(suite)
    except Reject:
        return ast.Module([], [])


def _find(module: ast.Module, node_id: str) -> ast.AST:
    """Find the definition of a test such as `TestA::test_b[1]`; the last, if it is redefined."""
    scope: ast.AST = module
    for name in function_of(node_id).split("::"):
        named = [node for node in ast.iter_child_nodes(scope) if getattr(node, "name", "") == name]
        scope = named[-1] if named else ast.Pass()
    return scope

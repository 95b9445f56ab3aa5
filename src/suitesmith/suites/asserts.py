"""Parsing one assertion into the expression that it tests and the value that it expects."""

import ast
from dataclasses import dataclass
from typing import Literal

from suitesmith.suites.flow import Flow, Rank
from suitesmith.suites.syntax import is_literal, last_name

Match = Literal["==", "is", "near"]

LITERAL = "== literal"
UNFILLED = ("== computed", "approx", "is", "in", "ordering or !=", "truthiness")
"""The kinds of assert that level `study` does not fill, in the order to blame them for failures."""
KINDS = (LITERAL, *UNFILLED, "raises", "assert method")

_UNITTEST: dict[str, Match] = {
    "assertIs": "is",
    "assertAlmostEqual": "near",
    **dict.fromkeys(
        (f"assert{kind}Equal" for kind in ("", "List", "Dict", "Set", "Tuple", "MultiLine")), "=="
    ),
}
_RAISES = ("raises", "assertRaises", "assertRaisesRegex")
_ON_FIRST_ARGUMENT = ("isinstance", "isnan", "isinf", "isfinite", "callable", "hasattr", "bool")


@dataclass(frozen=True)
class ParsedAssert:
    """An `assert` or a unittest assert method, split into its subject and its expected value."""

    condition: ast.expr
    subject: ast.expr
    expected: ast.expr | None = None
    """The expected value, if it can be replaced without rewriting the rest of the assertion."""
    match: Match = "=="
    """How the sides are compared. `near` means with a tolerance, as in `pytest.approx(1.5)`."""


def assert_kinds(tree: ast.AST) -> list[str]:
    """Classify each assertion in `tree` as one of `KINDS`."""
    kinds = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert):
            kinds.append(condition_kind(node.test))
        elif isinstance(node, ast.Call) and last_name(node) in _RAISES:
            kinds.append("raises")
        elif isinstance(node, ast.Call) and last_name(node).startswith("assert"):
            kinds.append("assert method")
    return kinds


def condition_kind(condition: ast.expr) -> str:
    match condition:
        case ast.Compare() if "approx" in map(last_name, ast.walk(condition)):
            return "approx"
        case ast.Compare(ops=[ast.Eq()], comparators=[expected]) if is_literal(expected):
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


def read_comparison(node: ast.stmt, flow: Flow) -> ParsedAssert | None:
    """Parse an `assert` or a unittest assert method; None for any other statement."""
    match node:
        case ast.Assert(test=condition):
            return ParsedAssert(condition, *_sides(condition, flow))
        case ast.Expr(ast.Call(ast.Attribute(attr=name), [first, *rest]) as call):
            if not name.startswith("assert") or not name[6:7].isupper() or name in _RAISES:
                return None
            if any(isinstance(argument, ast.Starred) for argument in call.args):
                return None
            if name in ("assertTrue", "assertFalse"):
                subject, expected, match = _sides(first, flow)
                if name == "assertFalse":
                    expected = None
                return ParsedAssert(call, subject, expected, match)
            if name in _UNITTEST and rest:
                return ParsedAssert(call, *_pair(first, rest[0], _UNITTEST[name], flow))
            return ParsedAssert(call, max([first, *rest[:1]], key=flow.rank))
    return None


def raises_call(node: ast.stmt) -> ast.Call | None:
    """The `raises(...)` or `assertRaises(...)` call in a `with` header or a bare statement."""
    match node:
        case ast.With(items=[ast.withitem(ast.Call() as call)]) | ast.Expr(ast.Call() as call):
            return call if last_name(call) in _RAISES else None
    return None


def final_value(node: ast.stmt) -> ast.expr | None:
    """The value of an expression statement or an assignment; None for other statements."""
    return node.value if isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign) else None


def inner_result(subject: ast.expr, flow: Flow) -> ast.expr:
    """Strip indexing, attributes, `len` and the like from a result: `len(f(x)[0])` gives `f(x)`."""
    match subject:
        case ast.Subscript(value=inner) | ast.Attribute(value=inner):
            pass
        case ast.Call(ast.Name("len" | "list" | "set" | "sorted" | "round" | "sum"), [inner, *_]):
            pass
        case _:
            return subject
    return inner_result(inner, flow) if flow.rank(inner) == Rank.RESULT else subject


_Sides = tuple[ast.expr, ast.expr | None, Match]


def _sides(condition: ast.expr, flow: Flow) -> _Sides:
    match condition:
        case ast.Compare(
            ast.Call(ast.Name("abs"), [ast.BinOp(left, ast.Sub(), right)]), [ast.Lt() | ast.LtE()]
        ):
            return _pair(left, right, "near", flow)
        case ast.Compare(left, [ast.Eq() | ast.Is() as operator], [right]):
            return _pair(left, right, "is" if isinstance(operator, ast.Is) else "==", flow)
        case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
            return max(right, left, key=flow.rank), None, "=="
        case ast.Compare(left, _, others):
            return max(left, *others, key=flow.rank), None, "=="
        case ast.UnaryOp(ast.Not(), inner) | ast.BoolOp(values=[inner, *_]):
            return _sides(inner, flow)[0], None, "=="
        case ast.Call(args=[left, right, *_]) if last_name(condition) == "isclose":
            return _pair(left, right, "near", flow)
        case ast.Call(args=[first, *_]) if last_name(condition) in _ON_FIRST_ARGUMENT:
            return first, None, "=="
        case ast.Call(ast.Attribute(text, "startswith" | "endswith")):
            return text, None, "=="
    return condition, None, "=="


def _pair(left: ast.expr, right: ast.expr, match: Match, flow: Flow) -> _Sides:
    """Order the two sides as subject and expected value, and unwrap `pytest.approx`."""
    swap = flow.rank(right) > flow.rank(left)
    subject, expected = (right, left) if swap else (left, right)
    if last_name(subject) == "approx" and isinstance(subject, ast.Call) and subject.args:
        return subject.args[0], None, match
    if last_name(expected) == "approx" and isinstance(expected, ast.Call) and expected.args:
        return subject, expected.args[0], "near"
    return subject, expected, match

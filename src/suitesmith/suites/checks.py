"""Deciding from the syntax tree whether test code has an assertion that can fail."""

import ast
import operator
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from suitesmith.suites.syntax import Function, last_name, statements, walk

_PYTEST_CHECKS = {"raises", "warns", "deprecated_call", "fail", "RaisesGroup"}
_ASSERTING_NAME = re.compile(r"_*assert|fail(If|Unless)")
_CATCH_ASSERTS = {"AssertionError", "Exception", "BaseException"}

_COMPARISONS: dict[type[ast.cmpop], Any] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_UNITTEST_COMPARISONS: dict[str, ast.cmpop] = {
    "assertEqual": ast.Eq(),
    "assertEquals": ast.Eq(),
    "assertAlmostEqual": ast.Eq(),
    "assertCountEqual": ast.Eq(),
    "assertDictEqual": ast.Eq(),
    "assertListEqual": ast.Eq(),
    "assertSetEqual": ast.Eq(),
    "assertTupleEqual": ast.Eq(),
    "assertNotEqual": ast.NotEq(),
    "assertIs": ast.Is(),
    "assertIsNot": ast.IsNot(),
    "assertIn": ast.In(),
    "assertNotIn": ast.NotIn(),
    "assertLess": ast.Lt(),
    "assertLessEqual": ast.LtE(),
    "assertGreater": ast.Gt(),
    "assertGreaterEqual": ast.GtE(),
}


def helpers_in(module: ast.Module) -> dict[str, Function]:
    """The functions that are not tests, by name."""
    functions = (node for node in statements(module.body) if isinstance(node, Function))
    return {node.name: node for node in functions if not node.name.startswith("test")}


def can_fail(code: ast.AST, helpers: Mapping[str, ast.AST]) -> bool:
    return any(reached_checks([code], helpers))


def reached_checks(roots: Iterable[ast.AST], helpers: Mapping[str, ast.AST]) -> Iterator[bool]:
    """Yield, for each check among the `reached_nodes`, whether it can fail."""
    found = (is_real_check(node, helpers) for node in reached_nodes(roots, helpers))
    return (real for real in found if real is not None)


def reached_nodes(roots: Iterable[ast.AST], helpers: Mapping[str, ast.AST]) -> Iterator[ast.AST]:
    """Yield the `live_nodes` of `roots`, and of the helpers and fixtures that they use."""
    pending, unvisited = list(roots), dict(helpers)
    for root in pending:
        for node in live_nodes(root):
            name = node.arg if isinstance(node, ast.arg) else last_name(node)
            if name in unvisited:
                pending.append(unvisited.pop(name))
            yield node


def live_nodes(root: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes under `root` that could make a test fail.

    Skips dead branches, code after a `return`, and a `try` body whose `AssertionError` is caught.
    """
    nodes = [root]
    while nodes:
        node = nodes.pop()
        yield node
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.If(ast.Constant(value), body) | ast.While(ast.Constant(value), body):
                children = [*(body if value else node.orelse)]
            case ast.Try(_, handlers) if any(map(_swallows_asserts, handlers)):
                children = [*handlers, *node.orelse, *node.finalbody]
        ends = [place for place, child in enumerate(children) if isinstance(child, ast.Return)]
        if ends and isinstance(node, Function):
            children = children[: ends[0] + 1]
        nodes += reversed(children)


def _swallows_asserts(handler: ast.ExceptHandler) -> bool:
    caught = {last_name(node) for node in walk(handler.type)} if handler.type else _CATCH_ASSERTS
    rethrown = any(isinstance(node, ast.Raise) for node in walk(handler))
    return not rethrown and not _CATCH_ASSERTS.isdisjoint(caught)


def is_real_check(node: ast.AST, helpers: Collection[str]) -> bool | None:
    """True for a check that can fail, False for one that can't, and None if it is not a check."""
    match node:
        case ast.Assert():
            pass
        case ast.Raise(ast.expr() as error) if last_name(error) == "AssertionError":
            return True
        case ast.Call() if _is_checking_name(last_name(node), helpers):
            pass
        case _:
            return None
    try:
        return not ((claim := condition_of(node)) and truth(claim))
    except RecursionError:
        return True


def _is_checking_name(name: str, helpers: Collection[str]) -> bool:
    """Whether `name` looks like an assertion. A helper is judged by its body, not its name."""
    return name not in helpers and (name in _PYTEST_CHECKS or bool(_ASSERTING_NAME.match(name)))


def condition_of(check: ast.AST) -> ast.expr | None:
    """The condition of an `assert` or a unittest assert: `a == b` for `assertEqual(a, b)`."""
    if not isinstance(check, ast.Call):
        return check.test if isinstance(check, ast.Assert) else None
    condition = _unittest_condition(check)
    if condition is None or hasattr(condition, "lineno"):
        return condition
    return ast.fix_missing_locations(ast.copy_location(condition, check))


def _unittest_condition(check: ast.Call) -> ast.expr | None:
    match method := last_name(check), check.args:
        case "assertTrue", [value, *_]:
            return value
        case "assertFalse", [value, *_]:
            return ast.UnaryOp(ast.Not(), value)
        case "assertIsNone" | "assertIsNotNone", [value, *_]:
            relation = ast.Is() if method == "assertIsNone" else ast.IsNot()
            return ast.Compare(value, [relation], [ast.Constant(None)])
        case _, [left, right, *_] if method in _UNITTEST_COMPARISONS:
            return ast.Compare(left, [_UNITTEST_COMPARISONS[method]], [right])
    return None


def truth(condition: ast.expr) -> bool | None:
    """The condition's truth value if it is a constant, as in `1 == 1` or `x or True`; else None."""
    match condition:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return True if any(not isinstance(item, ast.Starred) for item in items) else None
        case ast.Dict(keys) if any(keys):
            return True
        case ast.Lambda() | ast.GeneratorExp():
            return True
        case ast.UnaryOp(ast.Not(), operand):
            return None if (inner := truth(operand)) is None else not inner
        case ast.BoolOp(relation, values):
            truths = set(map(truth, values))
            decisive = isinstance(relation, ast.Or)  # One True decides `or`, and one False `and`.
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive
        case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
            return True
        case ast.Compare(left, [relation], [right]):
            if ast.dump(left) == ast.dump(right):
                return _is_always_true_of_itself(left, relation) or None
            try:
                return bool(_COMPARISONS[type(relation)](_constant(left), _constant(right)))
            except (ValueError, TypeError, OverflowError):
                return None
    return None


def _is_always_true_of_itself(value: ast.expr, relation: ast.cmpop) -> bool:
    """Whether comparing `value` with itself is always true, as in `f(1) == f(1)`.

    False for `Point(1) == Point(1)`, which tests `__eq__`, and `f() is f()`, which tests a cache.
    """
    called = [last_name(node.func) for node in walk(value) if isinstance(node, ast.Call)]
    if isinstance(relation, ast.Is):
        return not called
    reflexive = isinstance(relation, ast.Eq | ast.LtE | ast.GtE)
    return reflexive and not any(name[:1].isupper() for name in called)


def _constant(node: ast.expr) -> Any:
    """The value of a literal, or of a sum such as `1 + 1`."""
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _constant(left) + _constant(right)
        case ast.BinOp(left, ast.Sub(), right):
            return _constant(left) - _constant(right)
    return ast.literal_eval(node)

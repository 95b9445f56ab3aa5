"""What a Python test checks, from its syntax tree."""

import ast
import operator
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from suitesmith.errors import Reject
from suitesmith.suites.syntax import FUNCTIONS, parse, split_lines, statements, walk
from suitesmith.suites.vacuity.labels import Label, best

_CUT_LINES = 50
"""The most lines that an unfinished last statement is taken to span."""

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


def label(target: str, source: str = "") -> Label:
    module = _read(target, source)
    if module is None:
        return Label.NO_ASSERT
    everything = statements(module.body)
    functions = [node for node in everything if isinstance(node, FUNCTIONS)]
    tests = [function for function in functions if function.name.startswith("test")]
    if all(map(_is_filler, statements([s for t in tests for s in t.body] or module.body))):
        return Label.EMPTY
    # An assert counts only where a test reaches it: not in a pasted copy of the code under test.
    helpers = {function.name: function for function in functions if function not in tests}
    pending = [s for s in module.body if not isinstance(s, (*FUNCTIONS, ast.ClassDef))]
    pending += tests or functions
    local = set(helpers)
    found = set()
    for statement in pending:
        for node in _live_nodes(statement):
            if (name := _name(node)) in helpers:
                pending.append(helpers.pop(name))
            try:
                found.add(_judge(node, local))
            except RecursionError:
                found.add(Label.REAL)
            if Label.REAL in found:
                return Label.REAL
    return best(found)


def _read(target: str, source: str) -> ast.Module | None:
    """A module, a method or a body, without a tail that was cut off in mid-statement."""
    lines = split_lines(textwrap.dedent("\n".join(split_lines(target))))
    if source.rstrip().endswith(":") and target.lstrip("\r\n").startswith((" ", "\t")):
        lines = ["def test():", *split_lines(target)]
    for _ in range(_CUT_LINES):
        try:
            return parse("\n".join(lines))
        except Reject:
            lines.pop()
    return None


def _is_filler(statement: ast.AST) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
    return isinstance(statement, (*FUNCTIONS, ast.ClassDef))


def _live_nodes(root: ast.AST) -> Iterator[ast.AST]:
    """The nodes under `root`, but for those that cannot make a test fail."""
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
        if ends and isinstance(node, FUNCTIONS):
            children = children[: ends[0] + 1]
        nodes += reversed(children)


def _swallows_asserts(handler: ast.ExceptHandler) -> bool:
    caught = {_name(node) for node in walk(handler.type)} if handler.type else _CATCH_ASSERTS
    rethrown = any(isinstance(node, ast.Raise) for node in walk(handler))
    return not rethrown and not _CATCH_ASSERTS.isdisjoint(caught)


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name) | ast.arg(name):
            return name
    return ""


def _judge(node: ast.AST, helpers: set[str]) -> Label | None:
    match node:
        case ast.Assert(condition):
            return Label.TAUTOLOGICAL if _truth(condition) else Label.REAL
        case ast.Raise(ast.Name("AssertionError") | ast.Call(ast.Name("AssertionError"))):
            return Label.REAL
        case ast.Call(function, arguments) if (name := _name(function)) not in helpers:
            if name in _PYTEST_CHECKS or _ASSERTING_NAME.match(name):
                claim = _unittest_condition(name, arguments)
                return Label.TAUTOLOGICAL if claim and _truth(claim) else Label.REAL
    return None


def _unittest_condition(method: str, arguments: list[ast.expr]) -> ast.expr | None:
    match method, arguments:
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


def _truth(condition: ast.expr) -> bool | None:
    """The condition's value, where the code under test has no say in it."""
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
            return None if (inner := _truth(operand)) is None else not inner
        case ast.BoolOp(relation, values):
            truths = set(map(_truth, values))
            decisive = isinstance(relation, ast.Or)
            return decisive if decisive in truths else None if None in truths else not decisive
        case ast.Call(ast.Name("isinstance"), [_, ast.Name("object")]):
            return True
        case ast.Compare(left, [relation], [right]):
            if ast.dump(left) == ast.dump(right):
                return _holds_of_itself(left, relation) or None
            try:
                return bool(_COMPARISONS[type(relation)](_constant(left), _constant(right)))
            except (ValueError, TypeError, OverflowError):
                return None
    return None


def _holds_of_itself(value: ast.expr, relation: ast.cmpop) -> bool:
    """`f(1) == f(1)` does. `Point(1) == Point(1)` tests `__eq__`, and `f() is f()` a cache."""
    called = [_name(node.func) for node in walk(value) if isinstance(node, ast.Call)]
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

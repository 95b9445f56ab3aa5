"""Finding the checks (assertions) in test code and rating their strength, from the syntax tree."""

import ast
import builtins
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

from suitesmith.suites.checks import condition_of, is_real_check, live_nodes
from suitesmith.suites.syntax import Function, last_name, names_in, walk


class Strength(IntEnum):
    SWALLOWED = 0
    """The check can't fail the test: an `except` catches it, or it follows a `return`."""
    TAUTOLOGY = 1
    MOCK = 2
    """The check compares a mock's result with the return value that the test gave the mock."""
    SAME_CALL = 3
    """The check compares a call with itself, as in `f(1) == f(1)`."""
    NOT_NONE = 4
    PARTIAL = 5
    """Any other real check, such as `x > 0`. Only mutants can show how strong it is."""
    EXACT = 6
    """An `==`, `is`, `in` or `isinstance` check on a value that may come from the source."""


class Check(NamedTuple):
    lines: range
    """The check's lines; for `with pytest.raises(...)` and the like, the whole block's."""
    strength: Strength
    condition: ast.expr | None
    always_fails: bool
    """Whether the check fails whenever it runs, like `pytest.fail()`."""
    is_block: bool
    """Whether the check opens a `with` block, like `pytest.raises(...)`."""


def checks_in(
    function: Function, helpers: Collection[str], calling: Collection[int]
) -> list[Check]:
    """Find and rate the checks in `function`. `calling` holds the lines that called the source.

    A call of one of `helpers` is not a check, even if named `assert_*`: its body is rated instead.
    """
    live, nodes = set(live_nodes(function)), walk(function)
    blocks = {
        item.context_expr: node
        for node in nodes
        if isinstance(node, ast.With | ast.AsyncWith)
        for item in node.items
    }
    rater = _CheckRater(nodes, calling)
    found = []
    for node in nodes:
        if isinstance(node, ast.stmt | ast.expr) and is_real_check(node, helpers) is not None:
            condition, whole = condition_of(node), blocks.get(node, node)  # type: ignore[arg-type]
            strength = rater.strength(node, condition) if node in live else Strength.SWALLOWED
            found.append(
                Check(
                    _lines(whole), strength, condition, _always_fails(node), is_block=node in blocks
                )
            )
    return found


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _always_fails(node: ast.AST) -> bool:
    match node:
        case ast.Assert(ast.Constant(value)):
            return not value
    return isinstance(node, ast.Raise) or last_name(node) == "fail"


class _CheckRater:
    def __init__(self, nodes: list[ast.AST], calling: Collection[int]) -> None:
        self._calling = set(calling)
        self._values: dict[str, ast.expr | None] = {}
        self._mock_results = {ast.dump(value) for value in _return_values(nodes)}
        simple = (n for n in nodes if isinstance(n, ast.Assign | ast.Expr | ast.Delete | ast.With))
        self._touched_by_source = {
            name for n in simple if self._ran_source(n) for name in names_in(n)
        }
        plain = {n.targets[0]: n.value for n in nodes if isinstance(n, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                is_first = node.id not in self._values
                self._values[node.id] = plain.get(node) if is_first else None

    def strength(self, node: ast.stmt | ast.expr, condition: ast.expr | None) -> Strength:
        if not is_real_check(node, ()):
            calls = (n for n in walk(condition or node) if isinstance(n, ast.Call | ast.Await))
            repeats = isinstance(condition, ast.Compare) and any(calls)
            return Strength.SAME_CALL if repeats or self._may_overload(node) else Strength.TAUTOLOGY
        match condition:
            case ast.Compare(ast.Call(ast.Name("len")), [ast.GtE()], [ast.Constant(0)]):
                return Strength.TAUTOLOGY
            case ast.BoolOp(ast.Or(), [first, second]) if _are_opposites(first, second):
                return Strength.TAUTOLOGY
            case ast.Compare(_, [ast.IsNot() | ast.NotEq()], [ast.Constant(None)]):
                return Strength.NOT_NONE
            case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
                if self._reads_mock(left, right) or self._reads_mock(right, left):
                    return Strength.MOCK
                if self._is_repeated_call(left, right):
                    return Strength.SAME_CALL
                return Strength.EXACT if self._may_involve_source(node) else Strength.PARTIAL
            case ast.Call(ast.Name("isinstance" | "issubclass")) | ast.Compare(ops=[ast.In()]):
                return Strength.EXACT if self._may_involve_source(node) else Strength.PARTIAL
        return Strength.PARTIAL

    def _is_repeated_call(self, left: ast.expr, right: ast.expr) -> bool:
        """Whether both sides are the same call, as in `expected = f(1); assert f(1) == expected`.

        Constructor calls don't count, since comparing two instances tests `__eq__`.
        """
        first, second = self._resolved(left), self._resolved(right)
        is_function = isinstance(first, ast.Call) and not last_name(first)[:1].isupper()
        is_of_source = first is not second and self._ran_source(first) and self._ran_source(second)
        return is_function and is_of_source and ast.dump(first) == ast.dump(second)

    def _may_involve_source(self, node: ast.stmt | ast.expr) -> bool:
        """Whether the check may involve the code under test.

        False only if it calls none of that code, and reads only locals that the code never touched.
        """
        names = names_in(node) - {"self", *dir(builtins)}
        is_local = names <= self._values.keys() and names.isdisjoint(self._touched_by_source)
        return self._ran_source(node) or not names or not is_local

    def _may_overload(self, node: ast.stmt | ast.expr) -> bool:
        """Whether the comparison ran source code, as `a == a` does if the source has `__eq__`."""
        return isinstance(condition_of(node), ast.Compare) and self._ran_source(node)

    def _reads_mock(self, subject: ast.expr, expected: ast.expr) -> bool:
        """Whether `subject` calls only a mock, and `expected` is that mock's return value."""
        call = self._resolved(subject)
        call = call.value if isinstance(call, ast.Await) else call
        stated = {ast.dump(expected), ast.dump(self._resolved(expected))}
        is_stated = last_name(expected) == "return_value" or bool(stated & self._mock_results)
        return is_stated and isinstance(call, ast.Call) and not self._ran_source(call)

    def _resolved(self, node: ast.expr) -> ast.expr:
        """Replace a variable that is assigned only once with its value."""
        return (self._values.get(node.id) if isinstance(node, ast.Name) else None) or node

    def _ran_source(self, node: ast.stmt | ast.expr) -> bool:
        return not self._calling.isdisjoint(_lines(node))


def _return_values(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    """Yield the values that mocks and monkeypatched lambdas are set up to return."""
    for node in nodes:
        match node:
            case ast.keyword("return_value", value):
                yield value
            case ast.Assign([ast.Attribute(attr="return_value")], value):
                yield value
            case ast.Call(ast.Attribute(attr="setattr"), [*_, ast.Lambda(body=value)]):
                yield value


def _are_opposites(first: ast.expr, second: ast.expr) -> bool:
    """Whether one negates the other, as in `x is None or x is not None`, or `x or not x`."""
    opposites = [{ast.Is, ast.IsNot}, {ast.Eq, ast.NotEq}, {ast.In, ast.NotIn}]
    match first, second:
        case ast.Compare(a, [one], [b]), ast.Compare(c, [other], [d]):
            same = (ast.dump(a), ast.dump(b)) == (ast.dump(c), ast.dump(d))
            return same and {type(one), type(other)} in opposites
        case (value, ast.UnaryOp(ast.Not(), negated)) | (ast.UnaryOp(ast.Not(), negated), value):
            return ast.dump(value) == ast.dump(negated)
    return False

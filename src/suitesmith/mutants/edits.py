"""Edits, and helpers for operators. An operator takes one AST node and yields its edits."""

import ast
import copy
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

N = TypeVar("N", bound=ast.AST)
T = TypeVar("T")

Parents = dict[ast.AST, ast.AST]


class Edit(NamedTuple):
    """Replace `old`, the visited node or a child of it, with `new`. A `new` of None deletes it."""

    category: str
    variant: str
    old: ast.AST
    new: ast.AST | None


Operator = Callable[[ast.AST], Iterator[Edit]]


def both_ways(*pairs: tuple[T, T]) -> dict[T, T]:
    """Map each item of a pair to the other: `("a", "b")` gives `{"a": "b", "b": "a"}`."""
    return dict(pairs) | {second: first for first, second in pairs}


def changed(node: N, **fields: object) -> N:
    """A shallow copy of `node` with `fields` replaced."""
    duplicate = copy.copy(node)
    vars(duplicate).update(fields)
    return duplicate


def forced(condition: ast.expr, outcome: bool) -> ast.expr:
    """Build `condition or True`, or `condition and False`, which keeps its side effects."""
    return ast.BoolOp(ast.Or() if outcome else ast.And(), [condition, ast.Constant(outcome)])


def is_none(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def dotted_name(node: ast.AST) -> str:
    """The dotted name of `node`, such as `os.path.join` or `connect().cursor`; else empty."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{dotted_name(owner)}.{name}"
        case ast.Call(function):
            return f"{dotted_name(function)}()"
    return ""


def last_name(node: ast.AST) -> str:
    """The last part of a dotted name or a call: `cache` for `functools.cache()`."""
    return dotted_name(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def names_bound_by(node: ast.AST) -> Iterator[str]:
    """Yield the names that `node` itself binds or deletes. `a.b = 1` gives the dotted `a.b`."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            yield name
        case ast.Attribute(ctx=ast.Store()):
            yield dotted_name(node)
        case ast.alias(name, alias):
            yield alias or name.partition(".")[0]
        case ast.MatchMapping(rest=str(name)):
            yield name
        case _ if isinstance(defined := getattr(node, "name", None), str):
            yield defined

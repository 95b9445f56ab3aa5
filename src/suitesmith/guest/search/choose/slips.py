"""Slips: extra mutants for the mistakes that people make in algorithms, such as a wrong variable.

They never count in a score. They only help to pick larger inputs: a three-item list may kill every
ordinary mutant of a sorting function, yet miss real bugs.
"""

import ast
import copy
import itertools
import random
from collections.abc import Iterator

from ..infer.reading.expressions import local_names
from ..infer.reading.facts import Function
from ..model.spans import Spans
from ..run.variants import SourceEdit

_MAX_WRONG_VARIABLES, _MAX_ROWS = 120, 16
_LOOPS = (ast.For, ast.While, ast.comprehension)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr)
_AGGREGATES = {"min": "min(v)", "max": "max(v)", "sum": "sum(v)", "first": "v[0]", "last": "v[-1]"}
_AGGREGATES |= dict.fromkeys(("mean", "fmean"), "sum(v) / len(v)")
_AGGREGATES |= {"median": "sorted(v)[len(v) // 2]"}
_ORDERS = {"sorted": "sorted(v)", "reversed": "v[::-1]", "unchanged": "v"}

Slip = tuple[ast.stmt | ast.expr, ast.stmt | ast.expr, str]
"""The first and the last node to replace, and their replacement."""


def is_algorithm(function: ast.AST) -> bool:
    """Whether a function is recursive, or has a loop that computes values from earlier ones."""
    nodes = list(ast.walk(function))
    for node in nodes:
        inside = [*ast.walk(node)][1:] if isinstance(node, (Function, *_LOOPS)) else []
        called = {getattr(each.func, "id", "") for each in inside if isinstance(each, ast.Call)}
        if isinstance(node, Function):
            if node.name in called:
                return True
        elif isinstance(node, ast.While) or called & {"min", "max"} or any(map(_computes, inside)):
            return True
    return False


def _computes(node: ast.AST) -> bool:
    is_stepping = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name | ast.BinOp)
    return is_stepping or isinstance(node, ast.For | ast.AugAssign | ast.BinOp)


def slips_in(code: list[ast.AST], spans: Spans, rng: random.Random) -> list[SourceEdit]:
    """Make mutants that reorder or omit code, then a random sample that use a wrong variable."""
    functions = [node for node in code if isinstance(node, Function)]
    tables = [node.value for node in code if isinstance(node, ast.Assign)]
    ordering = [slip for function in functions for slip in _misplaced(function)]
    ordering += [slip for table in tables for slip in _missing_rows(table)]
    naming = [slip for function in functions for slip in _wrong_variables(function)]
    naming = rng.sample(naming, min(len(naming), _MAX_WRONG_VARIABLES))
    chosen = (ordering + naming)[: 2 * _MAX_WRONG_VARIABLES]
    return [SourceEdit(spans.of(a)[0], spans.of(z)[1], text) for a, z, text in chosen]


def _in_body(function: Function) -> Iterator[ast.AST]:
    return (node for statement in function.body for node in ast.walk(statement))


def _wrong_variables(function: Function) -> Iterator[Slip]:
    names = local_names(function)
    for node in _in_body(function):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in names:
            yield from ((node, node, other) for other in sorted(names - {node.id}))


def _missing_rows(table: ast.expr) -> Iterator[Slip]:
    if isinstance(table, ast.List | ast.Tuple) and 1 < len(table.elts) <= _MAX_ROWS:
        for row in table.elts:
            rest = type(table)([each for each in table.elts if each is not row], ast.Load())
            yield table, table, ast.unparse(rest)


def _misplaced(function: Function) -> Iterator[Slip]:
    for node in (function, *_in_body(function)):
        for block in (getattr(node, field, None) for field in ("body", "orelse")):
            for first, second in itertools.pairwise(block if type(block) is list else ()):
                if isinstance(first, _SIMPLE) and isinstance(second, _SIMPLE):
                    yield first, second, f"{ast.unparse(second)}; {ast.unparse(first)}"
        if isinstance(node, ast.stmt | ast.expr):
            margin = "\n" + " " * node.col_offset
            yield from ((node, node, text.replace("\n", margin)) for text in _other_forms(node))


def _other_forms(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):  # Break `a, b = b, a`.
            pairs = zip(map(ast.unparse, targets), map(ast.unparse, values), strict=False)
            yield "; ".join(f"{target} = {value}" for target, value in pairs)
        case ast.Assign([target], ast.Subscript() | ast.BoolOp()):
            yield f"{ast.unparse(target)} = 1"
        case ast.While(test, body, []):
            yield ast.unparse(ast.If(test, body, []))
        case ast.If(test, body, [_, *_] as otherwise):
            yield ast.unparse(ast.Module([ast.If(test, body, []), *otherwise], []))
        case ast.Call(ast.Attribute(owner, "pop" | "popleft" as name), arguments):
            yield f"{ast.unparse(owner)}.pop({'' if arguments or name == 'popleft' else 0})"
        case ast.Call(ast.Name("min" | "max"), [_, _, *_] as arguments):
            yield from (f"({ast.unparse(each)})" for each in arguments)
            yield f"({' + '.join(map(ast.unparse, arguments))})"
        case ast.Call(_, [_, _, *_] as arguments):
            for at in range(len(arguments) - 1):
                swapped = copy.copy(node)
                swapped.args = list(arguments)
                swapped.args[at : at + 2] = arguments[at + 1], arguments[at]
                yield ast.unparse(swapped)
        case ast.BinOp(left, operator, right):
            yield f"({ast.unparse(ast.BinOp(right, operator, left))})"
            if isinstance(operator, ast.Add | ast.Sub):  # A forgotten term.
                sign = "-" if isinstance(operator, ast.Sub) else ""
                yield from (f"({ast.unparse(left)})", f"({sign}({ast.unparse(right)}))")
        case ast.Compare(left, [first, second], [middle, right]):
            yield f"({ast.unparse(ast.Compare(left, [first], [middle]))})"
            yield f"({ast.unparse(ast.Compare(middle, [second], [right]))})"


def swapped_aggregates(tree: ast.Module, spans: Spans) -> Iterator[SourceEdit]:
    """Yield mutants that swap `min`, `max`, `mean` and the like, which agree on a single item."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and len(node.args) == 1:
            name, items = ast.unparse(node.func).rpartition(".")[2], ast.unparse(node.args[0])
            family = next((each for each in (_AGGREGATES, _ORDERS) if name in each), {})
            for form in dict.fromkeys(v for v in family.values() if v != family[name]):
                yield SourceEdit(*spans.of(node), f"(lambda v: {form})(list({items}))")

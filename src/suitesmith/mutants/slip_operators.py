"""Operators that imitate common programming mistakes. `benchmarks/coupling.py` evaluates them."""

import ast
from collections.abc import Iterator

from suitesmith.mutants.edits import Edit, both_ways, changed, is_none

_OPPOSITE_FUNCTIONS = both_ways(("min", "max"), ("any", "all"))
_OPPOSITE_METHODS = both_ways(("startswith", "endswith"), ("floor", "ceil"))
_DROPPABLE_FUNCTIONS = {"abs", "round", "reversed", "copy", "deepcopy", "set", "list", "dict"}
_DROPPABLE_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace", "copy"}


def keyword_values(node: ast.AST) -> Iterator[Edit]:
    """Replace a keyword's value with None. Constants and lambdas have mutants of their own."""
    if isinstance(node, ast.Call):
        for index, keyword in enumerate(node.keywords):
            if keyword.arg and not isinstance(keyword.value, ast.Constant | ast.Lambda):
                yield Edit("keyword", f"kw{index}_none", keyword.value, ast.Constant(None))


def builtins(node: ast.AST) -> Iterator[Edit]:
    """Swap a built-in for its opposite (`min`, `max`), or drop a call such as `abs` or `strip`."""
    if not isinstance(node, ast.Call):
        return
    match node.func, node.args:
        case ast.Name(name) as function, _ if name in _OPPOSITE_FUNCTIONS:
            other = _OPPOSITE_FUNCTIONS[name]
            yield Edit("builtin", f"{name}_to_{other}", function, changed(function, id=other))
        case ast.Attribute(_, name) as method, _ if name in _OPPOSITE_METHODS:
            other = _OPPOSITE_METHODS[name]
            yield Edit("builtin", f"{name}_to_{other}", method, changed(method, attr=other))
        case ast.Name("sorted") as function, [items]:
            unsorted = ast.Call(changed(function, id="list"), [items], [])
            yield Edit("builtin", "drop_sorted", node, unsorted)
        case ast.Name(name) | ast.Attribute(ast.Name("copy"), name), [value, *_]:
            if name in _DROPPABLE_FUNCTIONS and not isinstance(value, ast.Starred):
                yield Edit("builtin", f"drop_{name}", node, value)
        case ast.Attribute(ast.Name("os" | "shutil" | "dataclasses")), _:
            pass  # `os.replace` and `shutil.copy` are not the `str` and `dict` methods.
        case ast.Attribute(value, name), _ if name in _DROPPABLE_METHODS:
            yield Edit("builtin", f"drop_{name}", node, value)


def indices(node: ast.AST) -> Iterator[Edit]:
    """Swap `[0]` and `[-1]`, or drop a bound of a slice."""
    if not isinstance(node, ast.Subscript):
        return
    match index := node.slice:
        case ast.Constant(0):
            yield Edit("index", "last", index, ast.UnaryOp(ast.USub(), ast.Constant(1)))
        case ast.UnaryOp(ast.USub(), ast.Constant(1)):
            yield Edit("index", "first", index, ast.Constant(0))
        case ast.Slice(lower, upper):
            if lower and not (isinstance(lower, ast.Constant) and not lower.value):
                yield Edit("index", "drop_lower", index, changed(index, lower=None))
            if upper and not is_none(upper):
                yield Edit("index", "drop_upper", index, changed(index, upper=None))


def updates(node: ast.AST) -> Iterator[Edit]:
    """Drop an assignment. `noise.is_pointless` then keeps only drops of a reassignment."""
    if isinstance(node, ast.Assign | ast.AugAssign):
        yield Edit("update", "drop", node, ast.Pass())

"""The classic mutation operators: the `study` catalogue's, and `default`'s variants of them."""

import ast
import re
from collections.abc import Callable, Iterator

from suitesmith.mutants.edits import Edit, both_ways, changed, forced, is_none

_COMPARE: dict[type[ast.AST], type[ast.AST]] = both_ways(
    (ast.Lt, ast.LtE),
    (ast.Gt, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.In, ast.NotIn),
    (ast.Is, ast.IsNot),
)
_ARITH: dict[type[ast.AST], type[ast.AST]] = {
    **both_ways((ast.Add, ast.Sub), (ast.Mult, ast.Div)),
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.Div,
    ast.Pow: ast.Mult,
}
_BITWISE: dict[type[ast.AST], type[ast.AST]] = {
    **both_ways((ast.BitAnd, ast.BitOr), (ast.LShift, ast.RShift)),
    ast.BitXor: ast.BitAnd,
}
_METHODS = both_ways(
    ("lower", "upper"),
    ("lstrip", "rstrip"),
    ("find", "rfind"),
    ("index", "rindex"),
    ("ljust", "rjust"),
    ("partition", "rpartition"),
    ("removeprefix", "removesuffix"),
    ("split", "rsplit"),
)


def _name(op: ast.AST) -> str:
    return type(op).__name__


def comparisons(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        [op] = node.ops
        yield Edit("compare", _name(op), node, changed(node, ops=[_COMPARE[type(op)]()]))


def chained_comparisons(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Compare) and len(node.ops) > 1:
        for index, op in enumerate(node.ops):
            ops = [*node.ops[:index], _COMPARE[type(op)](), *node.ops[index + 1 :]]
            yield Edit("compare", f"{_name(op)}{index}", node, changed(node, ops=ops))


def constants(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Constant(value=bool(value)):
            yield Edit("boolean", "flip", node, ast.Constant(not value))
        case ast.Constant(value=int(number) | float(number)):
            yield Edit("boundary", "plus1", node, ast.Constant(number + 1))
        case ast.Constant(value=complex() as imaginary):
            yield Edit("boundary", "plus1", node, ast.Constant(imaginary + 1j))
        case ast.Constant(value=str(text)):
            yield Edit("string", "xx", node, ast.Constant(f"XX{text}XX"))


def letter_case(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        # The character after a backslash keeps its case, so that `\d` in a regex stays `\d`.
        parts = re.split(r"((?<=\\).)", node.value, flags=re.DOTALL)
        for convert in (str.lower, str.upper):
            text = "".join(part if i % 2 else convert(part) for i, part in enumerate(parts))
            if text != node.value:
                yield Edit("string", convert.__name__, node, ast.Constant(text))


def string_methods(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        old = node.func.attr
        has_maxsplit = len(node.args) == 2 or any(word.arg == "maxsplit" for word in node.keywords)
        # Without `maxsplit`, `split` and `rsplit` give the same result.
        if old in _METHODS and (has_maxsplit or not old.endswith("split")):
            new = _METHODS[old]
            yield Edit("string", f"{old}_to_{new}", node.func, changed(node.func, attr=new))


def logic(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.BoolOp(op):
            other = ast.Or() if isinstance(op, ast.And) else ast.And()
            yield Edit("boolean", _name(op), node, changed(node, op=other))
        case ast.IfExp(test):
            yield Edit("boolean", "force_else", test, forced(test, False))
            yield Edit("boolean", "force_if", test, forced(test, True))


def bare_conditions(node: ast.AST) -> Iterator[Edit]:
    """Negate a condition such as `if ready:`, which has no operator for other mutants to change."""
    if isinstance(node, ast.If) and isinstance(
        node.test, ast.Name | ast.Attribute | ast.Call | ast.Subscript
    ):
        yield Edit("boolean", "negate", node.test, ast.UnaryOp(ast.Not(), node.test))


def _unary(node: ast.AST, replace: Callable[[ast.expr], ast.expr]) -> Iterator[Edit]:
    if isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.UAdd):
        category = "boolean" if isinstance(node.op, ast.Not) else "unary"
        yield Edit(category, f"remove_{_name(node.op)}", node, replace(node.operand))


def unary_to_plus(node: ast.AST) -> Iterator[Edit]:
    """Remove a unary operator as `study` does: `not x` becomes `+x`, which often just raises."""
    return _unary(node, lambda operand: ast.UnaryOp(ast.UAdd(), operand))


def unary_removal(node: ast.AST) -> Iterator[Edit]:
    return _unary(node, lambda operand: operand)


def arithmetic(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.BinOp | ast.AugAssign):
        for category, table in (("arith", _ARITH), ("bitwise", _BITWISE)):
            if other := table.get(type(node.op)):
                yield Edit(category, _name(node.op), node, changed(node, op=other()))


def values(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Return(ast.expr() as value) if not is_none(value):
            yield Edit("return", "none", value, ast.Constant(None))
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            if is_none(value):
                yield Edit("assign", "none_to_empty", value, ast.Constant(""))
            else:
                yield Edit("assign", "to_none", value, ast.Constant(None))
        case ast.AugAssign(target, _, value):
            yield Edit("assign", "drop_aug", node, ast.Assign([target], value))


def control_flow(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.For():
            yield Edit("loop", "zero_iter", node.iter, ast.List([], ast.Load()))
        case ast.Break():
            yield Edit("loop", "break", node, ast.Continue())
        case ast.Continue():
            yield Edit("loop", "continue", node, ast.Break())
        case ast.ExceptHandler(ast.expr() as caught):
            yield Edit("exception", "never", caught, ast.Tuple([], ast.Load()))
        case ast.Match(_, cases) if len(cases) > 1:
            for index, case in enumerate(cases):
                yield Edit("match", f"drop_case{index}", case, None)


def decorators(node: ast.AST) -> Iterator[Edit]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        for index, decorator in enumerate(node.decorator_list):
            yield Edit("decorator", f"remove{index}", decorator, None)


def calls(node: ast.AST) -> Iterator[Edit]:
    match node:
        case ast.Expr(ast.Call() | ast.Await(ast.Call())):
            yield Edit("call", "drop", node, ast.Pass())
        case ast.Call(_, arguments, keywords):
            # Skip a sole argument: replacing it with None nearly always just raises.
            for index, argument in enumerate(arguments):
                if len(arguments) > 1 and not isinstance(argument, ast.Starred | ast.Constant):
                    yield Edit("call", f"arg{index}_none", argument, ast.Constant(None))
            for index, keyword in enumerate(keywords):
                yield Edit("call", f"kw{index}_drop", keyword, None)
        case ast.Lambda(_, body) if not is_none(body):
            yield Edit("lambda", "body_none", body, ast.Constant(None))

"""Checking that a function can be tested with only builtin values as arguments."""

import ast
import typing
from collections.abc import Iterator

from suitesmith.errors import Reject
from suitesmith.records.task import Task
from suitesmith.suites.syntax import parse, walk

_PLAIN = (bool, bytearray, bytes, complex, dict, float, frozenset, int, list, set, str, tuple)
_PLAIN_ATTRIBUTES = {name for kind in _PLAIN for name in dir(kind) if not name.startswith("_")}
_PLAIN_TYPES = {kind.__name__ for kind in _PLAIN} | {"object", "typing", "collections", "abc"}
_PLAIN_TYPES |= set(typing.__all__) - {"Callable", "IO", "TextIO", "BinaryIO", "Match", "Pattern"}


def focus_definitions(task: Task) -> Iterator[ast.FunctionDef]:
    """Yield each top-level definition of `task.function`, if the task names one."""
    for node in parse(task.source).body:
        if isinstance(node, ast.FunctionDef) and node.name == task.function:
            yield node


def check_arguments(task: Task) -> None:
    """Reject a function that needs more than builtin values as arguments, or returns nothing."""
    for function in focus_definitions(task):
        parameters = [node for node in walk(function.args) if isinstance(node, ast.arg)]
        if not parameters:
            raise Reject("takes no arguments")
        for parameter in parameters:
            if parameter.annotation and not _is_plain(parameter.annotation):
                raise Reject(f"takes a {ast.unparse(parameter.annotation)}")
        body = [node for statement in function.body for node in walk(statement)]
        given = _derived_from({parameter.arg for parameter in parameters}, body)
        for node in body:
            match node:
                case ast.Attribute(value, name) if name not in _PLAIN_ATTRIBUTES:
                    if _root(value) in given:
                        raise Reject(f"needs an object with .{name}")
                case ast.Call(ast.Name(name)) if name in given:
                    raise Reject(f"calls its argument {name}")
                case ast.FunctionDef(name) if _returns_name(body, name):
                    raise Reject("returns a function")
                case ast.Return(ast.Lambda()):
                    raise Reject("returns a function")
        if not any(isinstance(node, ast.Return | ast.Yield) and node.value for node in body):
            raise Reject("returns nothing")


def _is_plain(annotation: ast.expr) -> bool:
    for node in walk(annotation):
        match node:
            case ast.Name(name) | ast.Attribute(attr=name) | ast.Constant(str(name)):
                if name not in _PLAIN_TYPES and "Literal" not in ast.unparse(annotation):
                    return False
    return True


def _returns_name(body: list[ast.AST], name: str) -> bool:
    return any(isinstance(node, ast.Return) and _root(node.value) == name for node in body)


def _root(node: ast.AST | None) -> str | None:
    """The variable at the root of an expression: `rows` for `rows[0].items()`."""
    match node:
        case ast.Name(name):
            return name
        case ast.Subscript(inner) | ast.Attribute(inner) | ast.Call(ast.Attribute(inner)):
            return _root(inner)
        case ast.Call(ast.Name("enumerate" | "sorted" | "reversed" | "zip" | "list"), [inner, *_]):
            return _root(inner)
    return None


def _derived_from(names: set[str], body: list[ast.AST]) -> set[str]:
    """`names`, and the variables derived from them: `row` in `for row in rows`, given `rows`."""
    for node in body:
        match node:
            case (
                ast.For(target, value)
                | ast.comprehension(target, value)
                | ast.Assign([target], value)
            ):
                if _root(value) in names:
                    names = names | {n.id for n in walk(target) if isinstance(n, ast.Name)}
    return names

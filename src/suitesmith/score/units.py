"""A module cut into the pieces that an edit can change apart from each other."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from suitesmith.mutants import parse
from suitesmith.mutants.text import Text

_PLAIN_DECORATORS = {"property", "setter", "staticmethod", "classmethod", "cached_property"}


class Unit(NamedTuple):
    """A statement of a module or of a class in it."""

    start: int
    lines: range
    """For a function, those of its body: its header runs at import, whoever calls it."""
    text: str
    defines: frozenset[str]
    uses: frozenset[str]
    is_function: bool
    on_call: bool
    """It has no effect unless something that names it runs."""


def units_of(source: str) -> list[Unit]:
    return list(_units(parse(source).body, Text(source), ""))


def _units(body: list[ast.stmt], text: Text, owner: str) -> Iterator[Unit]:
    for node in body:
        start, end = text.lines_of(node)
        lines = range(text.line_at(start), (node.end_lineno or node.lineno) + 1)
        parts: list[ast.AST] = [node]
        is_function = on_call = False
        if isinstance(node, ast.ClassDef):
            yield from _units(node.body, text, f"{owner}{node.name}.")
            parts = [*node.bases, *node.keywords, *node.decorator_list]
            end = max(text.lines_of(node.body[0])[0], text.line_start(node.lineno + 1))
            lines = range(lines.start, node.lineno + 1)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            lines = range(node.body[0].lineno, lines.stop)
            is_function, on_call = True, _acts_only_on_call(node)
        inner = [child for part in parts for child in ast.walk(part)]
        defines = {node.name} if hasattr(node, "name") else set(map(_defined, inner))
        uses = frozenset(map(_used, inner)) - {""}
        yield Unit(
            start,
            lines,
            owner + text.source[start:end],
            frozenset(defines),
            uses,
            is_function,
            on_call,
        )


def _acts_only_on_call(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    """Python calls special methods unasked, and a decorator may register a function anywhere."""
    if function.name.startswith("test"):
        return True
    special = function.name.startswith(("__", "pytest_", "visit"))
    return not special and _PLAIN_DECORATORS.issuperset(map(_used, function.decorator_list))


def _defined(node: ast.AST) -> str:
    match node:
        case ast.Name(name, ast.Store()) | ast.alias(_, str(name)) | ast.FunctionDef(name):
            return name
    return ""


def _used(node: ast.AST) -> str:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            return name
        case ast.alias(name, str()):
            return name
    return ""

"""Extracting pure functions, which can be tested apart from their module."""

import ast
import builtins
from collections.abc import Iterator

from suitesmith.errors import Reject
from suitesmith.suites.syntax import (
    Definition,
    bound_name,
    imported_modules,
    parse,
    split_lines,
    walk,
    words,
)

PURE_MODULES = words(
    """abc array base64 binascii bisect cmath collections copy dataclasses decimal difflib enum
    fractions functools hashlib heapq html itertools json math numbers operator re statistics
    string struct textwrap typing unicodedata zlib"""
)
FORBIDDEN_NAMES = words(
    """open input print exec eval compile __import__ globals locals vars hash id breakpoint exit
    quit"""
)
_FORBIDDEN_NODES = (
    ast.Global,
    ast.Nonlocal,
    ast.AsyncFunctionDef,
    ast.AsyncFor,
    ast.AsyncWith,
    ast.Await,
)
# Excludes `__name__` and the like, whose values change when a function moves to another module.
_BUILTINS = frozenset(name for name in dir(builtins) if not name.startswith("_"))


class LiftableModule:
    """A parsed file, from which functions can be extracted ("lifted") as standalone modules."""

    def __init__(self, text: str) -> None:
        self.body = parse(text).body
        self._lines = split_lines(text)
        self._imports: dict[str, ast.stmt] = {}
        self._module_names: set[str] = set()
        for statement in self.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self._imports |= {bound_name(alias): statement for alias in statement.names}
            elif isinstance(statement, Definition):
                self._module_names.add(statement.name)
            else:
                self._module_names.update(_bound(walk(statement)))

    @property
    def functions(self) -> list[ast.FunctionDef]:
        """The top-level functions. Of two with one name, only the last is listed."""
        by_name = {node.name: node for node in self.body if isinstance(node, ast.FunctionDef)}
        return list(by_name.values())

    def lift(self, function: ast.FunctionDef) -> str:
        """Extract `function`, undecorated, with the imports it uses. Raise `Reject` if impure."""
        if not ast.get_docstring(function, clean=False):
            raise Reject("no docstring")
        parts = [function.args, *function.body, function.returns]
        nodes = [node for part in parts if part for node in walk(part)]
        names = {node.id for node in nodes if type(node) is ast.Name}
        if forbidden := names & FORBIDDEN_NAMES:
            raise Reject(f"uses {min(forbidden)}")
        for node in nodes:
            if isinstance(node, _FORBIDDEN_NODES):
                raise Reject(f"uses {type(node).__name__}")
            if isinstance(node, ast.Import | ast.ImportFrom):
                _check_import(node)
        type_parameters = {parameter.name for parameter in getattr(function, "type_params", ())}
        imports = set()
        for name in sorted(names - {function.name, *_bound(nodes), *type_parameters}):
            if name in self._module_names or (name not in self._imports and name not in _BUILTINS):
                raise Reject(f"reads {name}")
            if name in self._imports:
                _check_import(self._imports[name])
                imports.add(ast.unparse(self._imports[name]))
        text = "\n".join(self._lines[function.lineno - 1 : function.end_lineno]) + "\n"
        return "\n".join(sorted(imports)) + "\n\n\n" + text if imports else text


def _check_import(statement: ast.stmt) -> None:
    for module in imported_modules(statement):
        if module.partition(".")[0] not in PURE_MODULES:
            raise Reject(f"imports {module}")


def _bound(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if type(node) is ast.Name:
            if type(node.ctx) is ast.Store:
                yield node.id
        elif type(node) is ast.arg:
            yield node.arg
        elif type(node) is ast.alias:
            yield bound_name(node)
        # Definitions, `except ... as`, and the captures of `match`.
        elif name := getattr(node, "name", None) or getattr(node, "rest", None):
            yield name

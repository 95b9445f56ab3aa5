"""Deciding whether one process can run all the mutants of a module, with no fork for each.

The module and its suite are re-executed for each mutant, so their own state does no harm, but they
must not change any other module's. When in doubt the answer is no, which costs only time.
"""

import ast
from collections.abc import Iterator
from typing import TypeGuard

from suitesmith.errors import InputError
from suitesmith.mutants import parse

_STATELESS = {
    *("__future__", "abc", "array", "base64", "binascii", "bisect", "cmath", "collections", "copy"),
    *("dataclasses", "datetime", "decimal", "difflib", "enum", "fractions", "functools", "hashlib"),
    *("heapq", "html", "itertools", "json", "math", "numbers", "operator", "re", "statistics"),
    *("string", "struct", "textwrap", "typing", "unicodedata", "zlib", "pytest"),
}
_UNSAFE_NAMES = {
    *("open", "input", "exec", "eval", "compile", "globals", "vars", "setattr", "delattr"),
    *("breakpoint", "exit", "quit", "help", "__import__", "__builtins__", "pytestmark"),
}
"""Names through which code can read or change something outside its own module."""
_UNSAFE_ATTRIBUTES = {
    *("getcontext", "setcontext", "DefaultContext", "register", "fixture", "MonkeyPatch", "main"),
    *("__dict__", "__globals__", "__setattr__", "__subclasses__", "sys", "os", "importorskip"),
}
_MOCKS = {"Mock", "MagicMock"}
_HOOKS = ("setup", "teardown", "pytest_", "__del__")


def is_self_contained(source: str, suite: str, module: str) -> bool:
    try:
        code, tests = parse(source), parse(suite)
    except InputError:
        return False
    return (
        _shares_no_state(code, module)
        and _shares_no_state(tests, module)
        and _collection_is_independent(code, tests, module)
    )


def _shares_no_state(tree: ast.Module, module: str) -> bool:
    nodes = list(ast.walk(tree))
    for node in nodes:
        match node:
            case ast.Name(name) if name in _UNSAFE_NAMES:
                return False
            case ast.Attribute(attr=name) | ast.alias(name) if name in _UNSAFE_ATTRIBUTES:
                return False
            case ast.Attribute(owner, _, ast.Store() | ast.Del()):
                if not (isinstance(owner, ast.Name) and _is_own_object(owner.id, nodes)):
                    return False
            case ast.ImportFrom("unittest.mock", aliases):
                if not {alias.name for alias in aliases} <= _MOCKS:
                    return False
            case ast.Import(aliases):
                if not all(_is_stateless(alias.name, module) for alias in aliases):
                    return False
            case ast.ImportFrom(name, _, level):
                if level or not _is_stateless(name or "", module):
                    return False
            case ast.FunctionDef(name) if name.lower().startswith(_HOOKS):
                return False
            case ast.AsyncFunctionDef():
                return False
    return True


def _is_own_object(name: str, nodes: list[ast.AST]) -> bool:
    """Whether setting an attribute of `name` is safe: it is `self`, or always holds a new mock."""
    bindings = mocks = 0
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(bound)], ast.Call(ast.Name(maker))) if bound == name:
                if maker in _MOCKS:
                    mocks += 1
            case ast.Name(bound, ast.Store()) | ast.arg(bound) | ast.alias(_, str(bound)):
                if bound == name:
                    bindings += 1
    return name == "self" or 0 < bindings == mocks


def _is_stateless(name: str, module: str) -> bool:
    return name == module or name.partition(".")[0] in _STATELESS


def _collection_is_independent(code: ast.Module, tests: ast.Module, module: str) -> bool:
    """Whether collection never uses the code under test, so no mutant can change the test list."""
    tainted = {module}
    for node in [*code.body, *ast.walk(tests)]:
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name):
                tainted.add(name)
            case ast.ImportFrom(name, aliases) if name == module:
                tainted.update(alias.asname or alias.name for alias in aliases)
            case ast.alias(name, str(alias)) if name == module:
                tainted.add(alias)
    if "*" in tainted:
        tainted.update(node.id for node in ast.walk(code) if _is_bound(node))
    used = (node for part in _run_at_import(tests.body) for node in ast.walk(part))
    return not any(isinstance(node, ast.Name) and node.id in tainted for node in used)


def _is_bound(node: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _run_at_import(body: list[ast.stmt]) -> Iterator[ast.AST]:
    for statement in body:
        if isinstance(statement, ast.FunctionDef):
            yield from statement.decorator_list
        elif isinstance(statement, ast.ClassDef):
            yield from statement.decorator_list
            yield from statement.bases
            yield from _run_at_import(statement.body)
        else:
            yield statement

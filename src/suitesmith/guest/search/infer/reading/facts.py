"""The facts that are read from a module's code, and helpers for resolving its names."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
from collections.abc import Callable
from typing import Any

from ...model.cases import Namespace
from ...model.usage import Usage

Function = ast.FunctionDef | ast.AsyncFunctionDef
Position = tuple[int | None, int | None]
"""The line and column at which a call ends, which identify the call."""


class ModuleFacts:
    def __init__(
        self,
        tree: ast.Module,
        namespace: Namespace,
        instances: dict[object, Usage],
        neighbour: Callable[[str], ModuleFacts | None],
    ) -> None:
        """`neighbour` gives the facts of another module of the project, by its name."""
        self.tree, self.namespace = tree, namespace
        self.functions: dict[str, Function] = {}
        """The module's functions and methods, by qualified name."""
        self.calls: dict[Position, Usage] = {}
        """The usage of each call's result."""
        self.file_text = Usage().declare("str")
        """The usage of the text that the module reads from files."""
        self.file_text.names.append("content")
        self.sections = Usage().declare("dict")
        """The sections and options that the module looks up in INI files."""
        self.command_line = Usage()
        """The usage of the result of `parse_args`."""
        self._instances, self._neighbour = instances, neighbour
        self._usages: dict[tuple[str, str], Usage] = {}
        self._collect(tree, "")

    def _collect(self, parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, Function):
                self.functions[prefix + node.name] = node
            elif isinstance(node, ast.ClassDef):
                self._collect(node, f"{prefix}{node.name}.")
            elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
                self._collect(node, prefix)

    def parameter(self, function: str, name: str) -> Usage:
        return self._usages.setdefault((function, name), Usage())

    def result(self, function: str) -> Usage:
        return self.parameter(function, "return")

    def instance(self, owner: str) -> Usage:
        """Give the usage of `self`, shared by all of a project's classes with the same root."""
        package = str(self.namespace.get("__name__")).partition(".")[0]
        bases = getattr(self.namespace.get(owner), "__mro__", ())
        ours = (base for base in reversed(bases) if package_of(base) == package)
        return self._instances.setdefault(next(ours, (id(self), owner)), Usage())

    def definition(self, path: str, live: Any) -> tuple[ModuleFacts, str] | None:
        """Find a callee's module facts and name, by `path` here or by the object `live`."""
        if getattr(live, "__isabstractmethod__", False) is True:
            return None
        for name in (f"{path}.__init__", path):
            if name in self.functions:
                return self, name
        function = code_behind(live)
        if function is None:
            return None
        is_here = function.__globals__ is self.namespace
        facts = self if is_here else self._neighbour(function.__module__)
        if facts and function.__qualname__ in facts.functions:
            return facts, function.__qualname__
        return None


@functools.cache
def names_in(node: ast.AST) -> frozenset[str]:
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))


def first_line(function: Function) -> int:
    """Give the line on which a function starts, counting its decorators."""
    return min(node.lineno for node in (function, *function.decorator_list))


def package_of(value: Any) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def code_behind(value: Any) -> Any:
    """Find the Python function that calling `value` runs, looking through any decorators."""
    try:
        if isinstance(value, type):
            value = value.__init__ if inspect.isfunction(value.__init__) else value.__new__  # type: ignore[misc]
        function = inspect.unwrap(getattr(value, "__func__", value))
    except Exception:  # A lazy proxy may raise anything.
        return None
    return function if inspect.isfunction(function) else None


def resolve(path: str, namespace: Namespace) -> Any:
    """Look up a dotted name in `namespace` or the builtins. None if it isn't there."""
    first, *rest = path.split(".")
    value = namespace.get(first, vars(builtins).get(first))
    if value is None:
        return None
    try:
        for name in rest:
            value = getattr(value, name)
    except Exception:  # A lazy proxy may raise anything.
        return None
    return value

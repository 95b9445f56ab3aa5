"""Finding the project's globals that got their values from this machine during import.

A statement that reads an environment variable, a file in the home folder or a private file taints
the names that it binds. So does a statement that uses a tainted name.
"""

import ast
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any, Literal

from ... import accesses
from ...accesses import Access, PathSet, is_within
from ..infer.reading.facts import Function, first_line
from ..model.project import tree_of

TaintSource = Literal["machine", "private"]
Line = tuple[str, int]


class ImportWatch:
    """Records what imports read, from before the first conftest.py loads until `stop()`."""

    def __init__(self, private: Iterable[str] = (), granted: Iterable[str] = ()) -> None:
        """`private` lists the files that hold secrets, and `granted` the environment variables."""
        self.environment, self.root = dict(os.environ), os.getcwd()
        self.private = PathSet(private)
        self.on_unset: Callable[[str], None] = lambda name: None
        """Called with the name of each unset variable that the project tries to read."""
        self._granted, self._home = set(granted), os.path.expanduser("~")
        self._lines: dict[TaintSource, set[Line]] = {"machine": set(), "private": set()}
        self._is_watching = True
        accesses.watch(self._on_access)
        kind: Any = type(os.environ)
        get, each = kind.__getitem__, kind.__iter__

        def get_item(environ: Any, name: Any) -> Any:
            if self._is_watching and type(name) is str:
                self._on_variable(name, is_set=environ.encodekey(name) in environ._data)
            return get(environ, name)

        def iterate(environ: Any) -> Any:
            self._note("machine")
            return each(environ)

        kind.__getitem__, kind.__iter__ = get_item, iterate

    def stop(self) -> None:
        self._is_watching = False

    def _on_variable(self, name: str, *, is_set: bool) -> None:
        if is_set and name not in self.environment:
            return  # The project set it itself, so it is the same on every machine.
        if self._note("private" if name in self._granted else "machine") and not is_set:
            self.on_unset(name)

    def _on_access(self, access: Access) -> None:
        if not self._is_watching:
            return
        path = os.path.abspath(access.path)
        if path in self.private:
            self._note("private")
        elif is_within(path, self._home) or not self._is_on_every_machine(path):
            self._note("machine")

    def _is_on_every_machine(self, path: str) -> bool:
        """Whether `path` exists and is outside /etc. A missing file may exist elsewhere."""
        self._is_watching = False
        exists, self._is_watching = os.path.lexists(path), True
        return exists and not path.startswith("/etc/")

    def _note(self, source: TaintSource) -> bool:
        """Taint the project's lines on the stack. Return whether a project module is importing."""
        if not self._is_watching:
            return False
        lines = []
        for frame, line in traceback.walk_stack(sys._getframe()):
            file = frame.f_code.co_filename
            if is_within(file, self.root):
                lines.append((file, line))
            if frame.f_code.co_name == "<module>" or file.startswith("<frozen importlib"):
                if is_within(file, self.root):
                    self._lines[source].update(lines)
                return is_within(file, self.root)
        return False

    def tainted(self, source: TaintSource, modules: list[ModuleType]) -> set[str]:
        """Find the names of the globals, class attributes and functions that `source` tainted."""
        names: set[str] = set()
        statements: list[ast.stmt] = []
        for module in modules:
            file = vars(module).get("__file__")
            if source == "private" and file in self.private:
                names.update(name for name in vars(module) if not name.startswith("__"))
            lines = [line for at, line in self._lines[source] if at == file]
            for node in _statements(tree_of(module)):
                statements.append(node)
                if any(node.lineno <= line <= (node.end_lineno or 0) for line in lines):
                    names.update(_bound(node))
                if isinstance(node, Function) and any(
                    node.lineno <= n < node.body[0].lineno for n in lines
                ):
                    names.add(defaults_of(node.name, first_line(node)))
        # Don't taint modules, or `os.environ.setdefault(...)` would taint every use of `os`.
        imported = {k for m in modules for k, v in vars(m).items() if type(v) is ModuleType}
        names -= imported
        while True:
            bound = {name for each in statements if names & _used(each) for name in _bound(each)}
            if bound - imported <= names:
                break
            names |= bound - imported
        functions = (s for s in statements if isinstance(s, Function) and names & _used(s))
        return names | {defaults_of(each.name, first_line(each)) for each in functions}


def defaults_of(function: str, line: int) -> str:
    """Make the key that stands for a function's default arguments in the result of `tainted`."""
    return f"{function}:{line}"


def _statements(scope: ast.Module | ast.ClassDef | None) -> Iterator[ast.stmt]:
    for node in scope.body if scope else ():
        yield from _statements(node) if isinstance(node, ast.ClassDef) else [node]


def _used(statement: ast.stmt) -> set[str]:
    """Find the names that `statement` reads on import. For a function, only its defaults count."""
    nodes = ast.walk(statement)
    if isinstance(statement, Function):
        defaults = filter(None, (*statement.args.defaults, *statement.args.kw_defaults))
        nodes = (node for default in defaults for node in ast.walk(default))
    return {getattr(n, "id", "") or getattr(n, "attr", "") or getattr(n, "name", "") for n in nodes}


def _bound(statement: ast.stmt) -> Iterator[str]:
    """Yield the names that `statement` assigns to, or whose objects it changes."""
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) if not isinstance(statement, Function):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.alias(_, str(name)):
                yield name
            case ast.Global(names):
                yield from names
            case (
                ast.Attribute(owner, _, ast.Store())
                | ast.Subscript(owner, _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(owner)))
            ):
                yield from (each.id for each in ast.walk(owner) if isinstance(each, ast.Name))


def plugin(value: str, emit: Callable[[object], None]) -> object:
    """Make a pytest plugin that sets to `value` each unset variable that is read on import."""
    watch, given = ImportWatch(), []

    def give(name: str) -> None:
        if name.isidentifier():
            os.environ[name] = value
            given.append(name)
            emit(name)

    class Importing:
        def pytest_collection_finish(self) -> None:
            watch.stop()
            for name in given:
                os.environ.pop(name, None)

    watch.on_unset = give
    return Importing()

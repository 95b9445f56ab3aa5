"""Extracting one function as a module, so that a hot swap compiles only that function."""

import ast
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant
from suitesmith.runner.reach import first_line

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Excerpt(NamedTuple):
    """One function as a module: inside its class headers, and padded to keep its line numbers."""

    first: int
    last: int
    before: str
    after: str
    """The same text as `before`, with the mutant applied."""


class Excerpts:
    def __init__(self, tree: ast.Module, text: Text) -> None:
        self._text = text
        self._functions = sorted(_functions(tree), key=lambda found: found[0].lineno)
        # Method calls on imported names compile differently, so each excerpt repeats the imports.
        self._imports = "".join(f"\nimport {name}" for name in sorted(set(_imported_names(tree))))

    def function_number(self, mutant: Mutant) -> int:
        """The number, from 1, of the last function that starts on or before the mutant's line."""
        return bisect_right(self._functions, mutant.line, key=lambda found: found[0].lineno)

    def of(self, mutant: Mutant) -> Excerpt | None:
        """Extract the function around `mutant`. None unless the mutant is in a function's body."""
        if not (function_number := self.function_number(mutant)):
            return None
        (function, classes), text = self._functions[function_number - 1], self._text
        start, end = text.lines_of(function)
        body = first_line(function.body[0])
        if body == function.lineno or mutant.start < text.line_start(body) or mutant.end > end:
            return None
        headers = [f"{self._indent(node)}class {node.name}:\n" for node in classes]
        if self._indent([*classes, function][0]):
            headers.insert(0, "if True:\n")
        first, source = first_line(function), text.source
        head = "\n" * (first - 1 - len(headers)) + "".join(headers)
        changed = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
        before, after = (head + middle + self._imports for middle in (source[start:end], changed))
        return Excerpt(first, function.end_lineno or first, before, after)

    def _indent(self, node: ast.stmt) -> str:
        return self._text.source[self._text.line_start(node.lineno) : self._text.start(node)]


def _functions(tree: ast.Module) -> Iterator[tuple[Function, tuple[ast.ClassDef, ...]]]:
    """Yield each function that isn't nested in another, with its enclosing classes."""
    waiting: list[tuple[ast.AST, tuple[ast.ClassDef, ...]]] = [(tree, ())]
    while waiting:
        node, classes = waiting.pop()
        if isinstance(node, Function):
            yield node, classes
        elif not isinstance(node, ast.expr):
            inner = (*classes, node) if isinstance(node, ast.ClassDef) else classes
            waiting += [(child, inner) for child in ast.iter_child_nodes(node)]


def _imported_names(tree: ast.Module) -> Iterator[str]:
    waiting: list[ast.AST] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.alias) and node.name != "*":
            yield node.asname or node.name.partition(".")[0]
        elif not isinstance(node, Function | ast.ClassDef | ast.expr):
            waiting += ast.iter_child_nodes(node)

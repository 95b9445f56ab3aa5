"""Mutants as modules of their own, compiled in this process, and the statements that reach them."""

import __future__

import ast
import bisect
import itertools
import re
from collections.abc import Iterator
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from .. import budget
from .cases import Namespace
from .reading import Function
from .shapes import is_plain
from .tracing import Site

_IDENTITY = ("__name__", "__package__", "__file__", "__path__", "__spec__", "__loader__")


class Mutant(NamedTuple):
    start: int
    end: int
    replacement: str
    weight: float
    """What a kill is worth when not all of them can be had; 0 where other tests have it."""


def load(code: CodeType, module: ModuleType, names: Namespace | None = None) -> Namespace:
    """Run `code` as a second copy of `module`, which nothing else can import."""
    namespace = {name: vars(module)[name] for name in _IDENTITY if name in vars(module)}
    namespace |= names or {}
    exec(code, namespace)
    return namespace


class Variants:
    def __init__(self, source: str, tree: ast.Module, sites: list[Site]) -> None:
        self._source = source
        self._lines = re.findall(r".*?(?:\r\n|\r|\n)|.+", source, re.DOTALL)
        self._starts = list(itertools.accumulate(map(len, self._lines), initial=0))
        self._tree = tree
        self._code = self._compile(source)
        self._flags = self._code.co_flags & __future__.annotations.compiler_flag
        self._functions = list(_outermost_functions(tree, None))
        self._statements = [site for site in sites if isinstance(site.node, ast.stmt)]
        self._spans = [self.span(site.node) for site in self._statements]
        self._constants: dict[int, list[ast.Constant]] = {}
        for node in ast.walk(tree):
            if (
                isinstance(node, ast.Constant)
                and is_plain(node.value)
                and len(repr(node.value)) < 42
            ):
                self._constants.setdefault(node.lineno, []).append(node)
        self._mentions = [_own_names(site.node) for site in self._statements]

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Where `node` is in the source, its decorators included."""

        def offset(line: int, column: int) -> int:
            return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

        end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        if decorators := getattr(node, "decorator_list", None):
            return self._starts[decorators[0].lineno - 1], end
        return offset(node.lineno, node.col_offset), end

    def triggers(self, mutant: Mutant) -> frozenset[int] | None:
        """The statements of which one must run for `mutant` to show; None if there's no telling."""
        at = bisect.bisect_right(self._spans, mutant.start, key=lambda span: span[0])
        for index in reversed(range(at)):
            if self._spans[index][1] >= mutant.end:
                return frozenset([self._statements[index].statement])
        node = self._around(self._tree, mutant)
        if isinstance(node, Function):
            start, end = self.span(node)
            inside = zip(self._statements, self._spans, strict=True)
            return (
                frozenset(site.statement for site, span in inside if start <= span[0] < end) or None
            )
        if not isinstance(node, ast.Assign | ast.AnnAssign):
            return None
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = {name for target in targets for name in _own_names(target)}
        if node not in self._tree.body or any(
            names & _own_names(other) for other in self._tree.body if other is not node
        ):
            return None
        mentions = zip(self._statements, self._mentions, strict=True)
        return frozenset(site.statement for site, used in mentions if names & used) or None

    def constants_near(self, mutant: Mutant) -> list[Any]:
        """Those on the mutant's line; several times over, those that it changes."""
        line = bisect.bisect_right(self._starts, mutant.start)
        found = []
        for node in self._constants.get(line, ()):
            changed = self.span(node) == (mutant.start, mutant.end)
            found += [node.value] * (4 if changed else 1)
        return found

    def _around(self, parent: ast.Module | ast.ClassDef, mutant: Mutant) -> ast.stmt | None:
        for node in parent.body:
            start, end = self.span(node)
            if start <= mutant.start < end:
                return self._around(node, mutant) if isinstance(node, ast.ClassDef) else node
        return None

    def code(self, mutant: Mutant) -> CodeType:
        """The mutated module. Where it can, this compiles only the function that changed."""
        source = self._source
        for function, owner in self._functions:
            start, end = self._starts[function.lineno - 1], self.span(function)[1]
            if self.span(function.body[0])[0] <= mutant.start and mutant.end <= end:
                text = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
                opening = f"class {owner}:\n" if owner else "if 1:\n" * bool(function.col_offset)
                first = min(node.lineno for node in (function, *function.decorator_list))
                new = _find(self._compile(opening + text, self._flags), function.name, None)
                old = _find(self._code, function.name, first)
                if new and old and new.co_freevars == old.co_freevars:
                    return _swapped(self._code, old, new)
                break
        return self._compile(source[: mutant.start] + mutant.replacement + source[mutant.end :])

    def _compile(self, text: str, flags: int = 0) -> CodeType:
        code: CodeType = compile(budget.instrument(text), "<mutant>", "exec", flags, True)
        return code


def _outermost_functions(
    parent: ast.AST, owner: str | None
) -> Iterator[tuple[Function, str | None]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield node, owner
        elif not isinstance(node, ast.expr):
            yield from _outermost_functions(node, getattr(node, "name", None) or owner)


def _own_names(node: ast.AST) -> set[str]:
    """The names in a statement, less those in the bodies of functions and other blocks."""
    names = {node.id} if isinstance(node, ast.Name) else set()
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt) or isinstance(node, ast.ClassDef):
            names |= _own_names(child)
    return names


def _find(code: CodeType, name: str, line: int | None) -> CodeType | None:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            if inner.co_name == name and line in (None, inner.co_firstlineno):
                return inner
            if found := _find(inner, name, line):
                return found
    return None


def _swapped(code: CodeType, old: CodeType, new: CodeType) -> CodeType:
    if code is old:
        return new
    if code.co_firstlineno > old.co_firstlineno:
        return code
    consts = (_swapped(c, old, new) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_consts=tuple(consts))

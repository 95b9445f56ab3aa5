"""Which statements must run for a mutant to show, and which constants lie near it."""

import ast
import bisect
from typing import Any

from .cases import is_plain
from .reading.facts import Function
from .spans import Spans
from .tracing import Site
from .variants import Mutant


class Triggers:
    def __init__(self, tree: ast.Module, sites: list[Site], spans: Spans) -> None:
        self._tree, self._spans = tree, spans
        self._statements = [site for site in sites if isinstance(site.node, ast.stmt)]
        self._places = [spans.of(site.node) for site in self._statements]
        self._mentions = [_own_names(site.node) for site in self._statements]
        self._known: dict[Mutant, frozenset[int] | None] = {}
        self._constants: dict[int, list[ast.Constant]] = {}
        for node in ast.walk(tree):
            if (
                isinstance(node, ast.Constant)
                and is_plain(node.value)
                and len(repr(node.value)) < 42
            ):
                self._constants.setdefault(node.lineno, []).append(node)

    def of(self, mutant: Mutant) -> frozenset[int] | None:
        """The statements of which one must run; None if there's no telling."""
        if mutant not in self._known:
            self._known[mutant] = self._find(mutant)
        return self._known[mutant]

    def _find(self, mutant: Mutant) -> frozenset[int] | None:
        at = bisect.bisect_right(self._places, mutant.start, key=lambda span: span[0])
        for index in reversed(range(at)):
            if self._places[index][1] >= mutant.end:
                return frozenset([self._statements[index].statement])
        node = self._around(self._tree, mutant)
        if isinstance(node, Function):
            return self._within(node) or None
        if not isinstance(node, ast.Assign | ast.AnnAssign) or node not in self._tree.body:
            return None
        names, found = _assigned(node), frozenset[int]()
        for other in self._tree.body[self._tree.body.index(node) + 1 :]:
            if names & _own_names(other):  # It is used while the module is imported.
                if isinstance(other, Function):
                    found |= self._within(other)
                elif not isinstance(other, ast.Assign | ast.AnnAssign):
                    return None
                else:
                    names |= _assigned(other)
        mentions = zip(self._statements, self._mentions, strict=True)
        return found | {site.statement for site, used in mentions if names & used}

    def _within(self, node: ast.stmt) -> frozenset[int]:
        start, end = self._spans.of(node)
        inside = zip(self._statements, self._places, strict=True)
        return frozenset(site.statement for site, span in inside if start <= span[0] < end)

    def _around(self, parent: ast.Module | ast.ClassDef, mutant: Mutant) -> ast.stmt | None:
        for node in parent.body:
            start, end = self._spans.of(node)
            if start <= mutant.start < end:
                return self._around(node, mutant) if isinstance(node, ast.ClassDef) else node
        return None

    def constants_near(self, mutant: Mutant) -> list[Any]:
        """Those on the mutant's line; several times over, those that it changes."""
        found = []
        for node in self._constants.get(self._spans.line_of(mutant.start), ()):
            changed = self._spans.of(node) == (mutant.start, mutant.end)
            found += [node.value] * (4 if changed else 1)
        return found


def _assigned(node: ast.Assign | ast.AnnAssign) -> set[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {name for target in targets for name in _own_names(target)}


def _own_names(node: ast.AST) -> set[str]:
    """The names in a statement, less those in the bodies of functions and other blocks."""
    names = {node.id} if isinstance(node, ast.Name) else set()
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt) or isinstance(node, ast.ClassDef):
            names |= _own_names(child)
    return names

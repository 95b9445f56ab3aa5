"""Which statements must run for a mutant to have any effect."""

import ast
import bisect
import functools
from collections import defaultdict

from ..infer.reading.facts import Function
from ..model.spans import Spans
from .tracing import Site
from .variants import SourceEdit


class Triggers:
    """Finds a mutant's *triggers*: statements of which one must run for it to have an effect."""

    def __init__(self, tree: ast.Module, sites: list[Site], spans: Spans) -> None:
        self._tree, self._spans = tree, spans
        self._statements = [site for site in sites if isinstance(site.node, ast.stmt)]
        self._places = [spans.of(site.node) for site in self._statements]
        self._readers: defaultdict[str, set[int]] = defaultdict(set)
        """For each `name` or `.attribute`, the statements in functions that mention it."""
        for site in self._statements:
            for name in _own_names(site.node):
                self._readers[name].add(site.statement)
        self._at_import: defaultdict[str, list[ast.stmt]] = defaultdict(list)
        """For each name, the module-level statements that read it."""
        for node in tree.body:
            for name in _own_names(node) - _assigned(node):
                self._at_import[name].append(node)
        self._of_statement = functools.cache(self._follow)
        self._known: dict[SourceEdit, frozenset[int] | None] = {}

    def of(self, mutant: SourceEdit) -> frozenset[int] | None:
        """Give the `RAN` features of the mutant's triggers, or None if any case may be affected."""
        if mutant not in self._known:
            self._known[mutant] = self._find(mutant)
        return self._known[mutant]

    def _find(self, mutant: SourceEdit) -> frozenset[int] | None:
        node, owner = self._spans.statement_at(self._tree, mutant.start)
        at = bisect.bisect_right(self._places, mutant.start, key=lambda span: span[0])
        for index in reversed(range(at)):
            if self._places[index][1] >= mutant.end:
                return frozenset([self._statements[index].statement])
            if node and self._statements[index].node.lineno < node.lineno:
                break
        return self._of_statement(node, owner) if node else None

    def _follow(self, node: ast.stmt, owner: ast.ClassDef | None) -> frozenset[int] | None:
        """Find the triggers of `node`: a function's body, or the readers of the names assigned."""
        if isinstance(node, Function):
            return self._within(node) or None
        if not (names := [*_assigned(node)]):
            return None
        if owner:  # A class attribute that no statement reads may be read by a library or a test.
            readers = frozenset(each for name in names for each in self._readers[f".{name}"])
            return None if owner.decorator_list else readers or None
        found = set[int]()
        for name in names:
            found |= self._readers[name]
            for user in self._at_import[name]:
                if isinstance(user, Function):
                    found |= self._within(user)
                elif not (made := _assigned(user)):
                    return None
                else:
                    names += made.difference(names)
        return frozenset(found)

    def _within(self, node: ast.stmt) -> frozenset[int]:
        start, end = (
            bisect.bisect_left(self._places, offset, key=lambda span: span[0])
            for offset in self._spans.of(node)
        )
        return frozenset(site.statement for site in self._statements[start:end])


def _assigned(node: ast.stmt) -> set[str]:
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return set()
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {name for target in targets for name in _own_names(target) if name[0] != "."}


def _own_names(node: ast.AST) -> set[str]:
    """Find the names and `.attributes` in a statement, skipping the statements nested in it."""
    names = {node.id} if isinstance(node, ast.Name) else set()
    if isinstance(node, ast.Attribute):
        names.add(f".{node.attr}")
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt) or isinstance(node, ast.ClassDef):
            names |= _own_names(child)
    return names

"""Checking that a mutant compiles. One that doesn't would be killed by any test at all."""

import ast
from bisect import bisect_right
from collections.abc import Set
from functools import cache

from suitesmith.errors import InputError
from suitesmith.mutants.edits import Edit, Parents, names_bound_by
from suitesmith.mutants.text import Text, compile_quietly, parse
from suitesmith.records.mutant import Mutant


class Statements:
    """Checks a mutant quickly, by compiling only its top-level statement and not the module."""

    def __init__(self, tree: ast.Module, text: Text) -> None:
        self._source = text.source
        self._spans = [text.lines_of(statement) for statement in tree.body]
        self._original_compiles = cache(compiles)

    def around(self, mutant: Mutant) -> tuple[str, str]:
        """The text of the top-level statement that `mutant` changes, before and after."""
        source = self._source
        index = bisect_right(self._spans, mutant.start, key=lambda span: span[0]) - 1
        start, end = self._spans[max(index, 0)]
        changed = source[start : mutant.start] + mutant.replacement + source[mutant.end : end]
        return source[start:end], changed

    def still_compile(self, mutant: Mutant) -> bool:
        """False if the statement that `mutant` changes compiled before, and no longer does."""
        before, after = self.around(mutant)
        return compiles(after) or not self._original_compiles(before)

    def differ(self, mutant: Mutant) -> bool:
        """Whether `mutant` changes the syntax tree, and not just how it is written."""
        try:
            before, after = map(parse, self.around(mutant))
        except InputError:
            return True
        return ast.dump(before) != ast.dump(after)


def compiles(source: str) -> bool:
    try:
        compile_quietly(parse(source))
    except (InputError, SyntaxError, RecursionError):
        return False
    return True


def may_not_compile(edit: Edit, parents: Parents, nonlocal_names: Set[str]) -> bool:
    """Whether `edit` could repeat a key in a pattern, or drop a name that a `nonlocal` needs."""
    enclosing = parents[edit.old]
    while isinstance(enclosing, ast.expr):
        enclosing = parents[enclosing]
    if isinstance(enclosing, ast.MatchMapping):
        return True
    bound = (name for node in ast.walk(edit.old) for name in names_bound_by(node))
    return bool(nonlocal_names) and not nonlocal_names.isdisjoint(bound)

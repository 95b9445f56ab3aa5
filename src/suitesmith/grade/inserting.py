"""Inserting a statement at the top of functions, and shifting mutants' offsets to match."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.mutants.text import Text
from suitesmith.records.mutant import Mutant
from suitesmith.suites.syntax import Function, is_docstring


class Insertion(NamedTuple):
    offset: int
    text: str
    line: int


def at_top(functions: Iterable[Function], source: Text, statement: str) -> list[Insertion]:
    """Insertions that put a one-line `statement` first in each function, after any docstring."""
    bodies = (f.body[1:] if is_docstring(f.body[0]) else f.body for f in functions)
    return [_before(body[0], source, statement) for body in bodies if body]


def _before(node: ast.stmt, source: Text, statement: str) -> Insertion:
    if not isinstance(node, ast.Match) and not hasattr(node, "body"):
        return Insertion(source.start(node), f"{statement}; ", node.lineno)
    margin = source.source[source.line_start(node.lineno) : source.start(node)]
    return Insertion(source.lines_of(node)[0], f"{margin}{statement}\n", node.lineno)


def inserted(source: str, insertions: Iterable[Insertion]) -> str:
    pieces, done = [], 0
    for offset, text, _ in sorted(insertions, key=lambda each: each.offset):
        pieces += [source[done:offset], text]
        done = offset
    return "".join([*pieces, source[done:]])


def moved(mutant: Mutant, insertions: Iterable[Insertion]) -> Mutant:
    """Shift `mutant`'s offsets past `insertions`. An insertion inside its span is replaced too."""
    start, end, line = mutant.start, mutant.end, mutant.line
    for offset, text, _ in insertions:
        if offset <= mutant.start:
            start, end, line = start + len(text), end + len(text), line + text.count("\n")
        elif offset < mutant.end:
            end += len(text)
    return replace(mutant, start=start, end=end, line=line)

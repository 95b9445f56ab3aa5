"""Grouping mutants by statement, with the ones most worth a test first."""

import ast
import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from suitesmith.mutants.ranking import WORDING, weigh
from suitesmith.mutants.text import Text, code_start, parse
from suitesmith.records.mutant import Mutant

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


class Group(NamedTuple):
    """The mutants of one statement. A decorator, an `except` and a `case` each count as one."""

    function: str
    """The dotted name of the enclosing function or class; empty at module level."""
    line: int
    last_line: int
    statement: str
    """The statement's text, dedented; for a compound statement, only the header."""
    mutants: tuple[Mutant, ...]
    """Highest weight first."""
    weight: float
    """How likely these survivors are to deserve a test, from 0 to 1. Comparable across files."""


class LocatedStatement(NamedTuple):
    """A statement or decorator, by its offsets. A compound statement ends at its colon."""

    start: int
    end: int
    function: str
    node: ast.AST


def wording_only(source: str, mutants: Iterable[Mutant]) -> set[Mutant]:
    """Find the `mutants` that change only help text, a printed string, or a `del name`."""
    text, statements = Text(source), locate_statements(source)
    nodes = {m: statements[statement_index(statements, source, m)].node for m in mutants}
    return {m for m, node in nodes.items() if weigh([m], node, text)[m] <= WORDING}


def group_by_statement(source: str, mutants: Iterable[Mutant]) -> list[Group]:
    """Group `mutants`, such as the survivors, by their statement, highest weight first."""
    text = Text(source)
    statements = locate_statements(source)
    members: defaultdict[int, list[Mutant]] = defaultdict(list)
    for mutant in mutants:
        members[statement_index(statements, source, mutant)].append(mutant)
    groups = []
    for index in sorted(members):
        start, end, function, node = statements[index]
        weights = weigh(members[index], node, text)
        ordered = tuple(sorted(members[index], key=lambda m: (-weights[m], m.start)))
        line, last_line = text.line_at(start), text.line_at(end)
        indent = " " * (start - text.line_start(line))
        shown = textwrap.dedent(indent + source[start:end]).lstrip()
        groups.append(Group(function, line, last_line, shown, ordered, weights[ordered[0]]))
    return sorted(groups, key=lambda group: -group.weight)


def locate_statements(source: str) -> list[LocatedStatement]:
    return sorted(_statements(parse(source), Text(source)), key=lambda found: found.start)


def statement_index(statements: Sequence[LocatedStatement], source: str, mutant: Mutant) -> int:
    start = code_start(mutant, source)
    return max(bisect_right(statements, start, key=lambda found: found.start) - 1, 0)


def _statements(tree: ast.Module, text: Text) -> Iterator[LocatedStatement]:
    waiting: list[tuple[str, ast.AST]] = [("", node) for node in tree.body]
    while waiting:
        function, node = waiting.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            function = f"{function}.{node.name}".lstrip(".")
            for decorator in node.decorator_list:
                start = text.source.rindex("@", 0, text.start(decorator))
                yield LocatedStatement(start, text.end(decorator), function, decorator)
        start = text.case_keyword(node) if isinstance(node, ast.match_case) else text.start(node)
        children = [child for block in BLOCKS for child in getattr(node, block, ())]
        end = text.header_end(start) if children else text.end(node)
        yield LocatedStatement(start, end, function, node)
        waiting += [(function, child) for child in children]

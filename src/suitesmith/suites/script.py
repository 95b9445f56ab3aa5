"""Editing a suite's text in place, by AST positions, so that comments and layout survive."""

import ast
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from suitesmith.mutants.text import Text, compile_quietly, parse_quietly
from suitesmith.records.grade import Change
from suitesmith.suites.syntax import Definition, Function, blocks, last_name, split_lines

Node = ast.stmt | ast.expr


def parse(text: str) -> ast.Module:
    """Parse `text`. Also raise the syntax errors that only the compiler finds; never warn."""
    compile_quietly(text)
    return parse_quietly(text)


def is_test(node: ast.AST) -> bool:
    return (
        isinstance(node, Function)
        and node.name.startswith("test")
        and "fixture" not in map(last_name, node.decorator_list)
    )


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


class Script:
    """A suite's text, with pending edits and a log of `Change`s. `edited` applies the edits."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = parse(text)
        self.changes: list[Change] = []
        self._lines = split_lines(text)
        self._positions = Text(text + "\n")
        self._edits: list[_Splice] = []
        self._removed: set[ast.stmt] = set()
        self._imports: set[str] = set()

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def tests(self) -> dict[str, Function]:
        """The test functions, by pytest's name for them, such as `TestA::test_b`."""

        def within(body: list[ast.stmt], prefix: str) -> Iterator[tuple[str, Function]]:
            for node in body:
                if isinstance(node, ast.ClassDef):
                    yield from within(node.body, f"{prefix}{node.name}::")
                elif isinstance(node, Function) and is_test(node):
                    yield prefix + node.name, node

        return dict(within(self.tree.body, ""))

    @cached_property
    def attributes(self) -> dict[str, set[str]]:
        """The attributes that the suite uses on each name: `os.path` gives `{"os": {"path"}}`."""
        found = defaultdict(set)
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                found[node.value.id].add(node.attr)
        return found

    @cached_property
    def _lines_in_strings(self) -> set[int]:
        return {
            line
            for node in ast.walk(self.tree)
            if isinstance(node, ast.Constant | ast.JoinedStr)
            for line in range(node.lineno + 1, (node.end_lineno or 0) + 1)
        }

    @property
    def has_edits(self) -> bool:
        return bool(self._edits or self._removed or self._imports)

    def span(self, node: Node) -> tuple[int, int]:
        """The start and end offsets of `node` in the text, decorators included."""
        start = self._positions.start(node)
        if decorators := getattr(node, "decorator_list", None):
            start = self.text.rindex("@", 0, self.span(decorators[0])[0])
        return start, self._positions.end(node)

    def source(self, node: Node) -> str:
        return self.text[slice(*self.span(node))]

    def margin(self, node: Node) -> str:
        """The indentation of the line on which `node` starts."""
        line = self._lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, node: Node) -> bool:
        return node.col_offset == len(self.margin(node))

    def indented(self, start: int, end: int) -> str:
        """`text[start:end]`, with its later lines indented one level, except inside strings."""
        quoted = self._lines_in_strings
        first, *rest = self.text[start:end].split("\n")
        numbered = enumerate(rest, self._positions.line_at(start) + 1)
        return "\n".join([first, *(s if n in quoted or not s else f"    {s}" for n, s in numbered)])

    def note(self, kind: str, test: str = "", before: str = "", after: str = "") -> None:
        """Log a change, for the grade's report. This edits nothing."""
        self.changes.append(Change(kind, test, before, after))

    def splice(self, start: int, end: int, text: str) -> None:
        self._edits.append(_Splice(start, end, text))

    def replace(self, node: Node, text: str) -> None:
        self.splice(*self.span(node), text)

    def append(self, node: ast.stmt, text: str) -> None:
        """Put `text` at the end of the last line of `node`."""
        end = self._next_line(node) - 1
        self.splice(end, end, text)

    def rename(self, node: Definition, name: str) -> None:
        start = self._positions.start(node)
        if found := re.compile(r"(?:def|class)[\s\\]+(\w+)").search(self.text, start):
            self.splice(*found.span(1), name)

    def remove(self, node: ast.stmt) -> None:
        self._removed.add(node)

    def remove_items(self, items: ast.List | ast.Tuple, indexes: Iterable[int]) -> None:
        gone = [items.elts[index] for index in indexes]
        if all(map(self._has_own_lines, items.elts)):
            for item in gone:
                self.splice(*self._whole_lines(item), "")
        else:
            self.replace(items, self.listed([item for item in items.elts if item not in gone]))

    def listed(self, items: Sequence[ast.expr]) -> str:
        """Write `items` as a list literal."""
        return f"[{', '.join(map(self.source, items))}]"

    def require(self, imports: Iterable[str]) -> None:
        """Add these import statements, unless the top of the file has them already."""
        self._imports.update(imports)

    def edited(self) -> str:
        """The text with every edit applied. Where two overlap, the outer one wins."""
        self._remove_within(self.tree)
        self._add_imports()
        pieces, done = [], 0
        # At one position, insertions come first, and then the longest replacement.
        for edit in sorted(self._edits, key=lambda e: (e.start, e.end > e.start, -e.end)):
            if edit.start >= done:
                pieces += [self.text[done : edit.start], edit.text]
                done = edit.end
            elif not edit.text:
                done = max(done, edit.end)
        return "".join([*pieces, self.text[done:]]).strip("\n") + "\n"

    def _next_line(self, node: Node) -> int:
        """The offset of the line after `node`."""
        return self._positions.line_start((node.end_lineno or 0) + 1)

    def _whole_lines(self, node: Node) -> tuple[int, int]:
        return self.text.rfind("\n", 0, self.span(node)[0]) + 1, self._next_line(node)

    def _rest_of_line(self, node: Node) -> str:
        return self.text[self.span(node)[1] : self._next_line(node)].strip()

    def _has_own_lines(self, item: ast.expr) -> bool:
        return self.starts_line(item) and bool(
            re.fullmatch(r",\s*(#.*)?", self._rest_of_line(item))
        )

    def _is_gone(self, node: ast.stmt) -> bool:
        """Whether `node` is removed, or is a compound statement whose contents all are."""
        if node in self._removed:
            return True
        inner = [s for block in blocks(node) for s in block if not _is_bare_constant(s)]
        return bool(inner) and all(map(self._is_gone, inner))

    def _remove_within(self, parent: ast.AST) -> None:
        """Turn removals into edits, leaving a `pass` where the syntax needs a statement."""
        for handler in getattr(parent, "handlers", ()):
            self._remove_within(handler)
        for block in blocks(parent):
            gone = [self._is_gone(node) for node in block]
            floors = [0, *(node.end_lineno or 0 for node in block)]
            for node, is_gone, floor in zip(block, gone, floors, strict=False):
                if not is_gone:
                    self._remove_within(node)
                elif self.source(node).startswith("elif"):
                    self.replace(node, "else: pass")
                elif (
                    not self.starts_line(node)
                    or self._rest_of_line(node).startswith(";")
                    or (all(gone) and node is block[0] and parent is not self.tree)
                ):
                    self.replace(node, "pass")
                else:
                    self._remove_lines(node, floor)

    def _remove_lines(self, node: ast.stmt, floor: int) -> None:
        """Remove a statement with the comments above it, and the blank lines before a definition.

        `floor` is the last line of the previous statement, which must stay.
        """
        start, end = self._whole_lines(node)
        line = self._positions.line_at(start) - 1
        while line > floor and self._lines[line - 1].lstrip().startswith("#"):
            line -= 1
        while isinstance(node, Definition) and line > floor and not self._lines[line - 1].strip():
            line -= 1
        self.splice(self._positions.line_start(line + 1), end, "")

    def _add_imports(self) -> None:
        head = list(itertools.takewhile(_is_preamble, self.tree.body))
        present = {ast.unparse(node) for node in head if node not in self._removed}
        if wanted := sorted(self._imports - present, key=lambda s: (s.startswith("from"), s)):
            at = min(self._next_line(head[-1]), len(self.text)) if head else 0
            self.splice(at, at, "\n".join(wanted) + ("\n" if head else "\n\n\n"))


def _is_bare_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_preamble(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom) or _is_bare_constant(node)

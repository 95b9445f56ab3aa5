"""Parsing source without warnings, and converting AST positions to offsets in the text."""

import ast
import re
import sys
import warnings
from bisect import bisect_right
from itertools import takewhile
from types import CodeType
from typing import Any

from suitesmith.errors import InputError
from suitesmith.mutants.newer_syntax import colon_after, masked
from suitesmith.records.mutant import Mutant

_CASE = re.compile(r"[ \t\f]*(case)\b")


def parse_quietly(source: str) -> ast.Module:
    """`ast.parse`, without warnings about the parsed code, such as those for invalid escapes."""
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def compile_quietly(source: str | ast.Module) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        return compile(source, "", "exec", dont_inherit=True)


def parse(source: str, name: str = "source") -> ast.Module:
    """Parse a user's `source`, or raise an `InputError` that gives `name` and the line.

    Syntax newer than our Python's is masked (see `newer_syntax`), so take code from the text by
    position: `ast.unparse` would give the mask.
    """
    try:
        try:
            return parse_quietly(source)
        except SyntaxError:
            return parse_quietly(masked(source, _parses))
    except SyntaxError as error:
        ours = "Python {}.{}".format(*sys.version_info)
        raise InputError(f"{name}:{error.lineno or 1}: {error.msg} (read by {ours})") from None
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
    except (RecursionError, MemoryError):
        raise InputError(f"{name}: nested too deeply for Python's parser") from None


def mask_newer_syntax(source: str) -> str:
    """`source`, with any syntax that is too new for our tokenizer masked."""
    return source if _parses(source) else masked(source, _parses)


def _parses(source: str) -> bool:
    try:
        parse_quietly(source)
    except SyntaxError:
        return False
    return True


class Text:
    """Converts AST positions (a line, and a column in UTF-8 bytes) to offsets in `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", source))]
        self._ascii = source.isascii()

    def line_start(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self.source)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def offset(self, line: int, column: int) -> int:
        start = self.line_start(line)
        if self._ascii:
            return start + column
        return start + len(self.source[start : start + column].encode()[:column].decode())

    def start(self, node: Any) -> int:
        return self.offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self.offset(node.end_lineno, node.end_col_offset)

    def lines_of(self, statement: ast.stmt) -> tuple[int, int]:
        """The span of the whole lines that `statement` takes, its decorators included."""
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        return self.line_start(first), self.line_start((statement.end_lineno or first) + 1)

    def case_keyword(self, case: ast.match_case) -> int:
        """The offset of the `case` keyword, which the tree does not record."""
        line = case.pattern.lineno
        while not (found := _CASE.match(self.source, self.line_start(line))):
            line -= 1
        return found.start(1)

    def header_end(self, start: int) -> int:
        """The offset just past the colon of the compound statement that starts at `start`."""
        return colon_after(self.source, start) + 1


def code_start(mutant: Mutant, source: str) -> int:
    """The offset of the mutated code, past any comma or indent that is deleted along with it."""
    return mutant.end - len(source[mutant.start : mutant.end].lstrip(", \t\f"))


def common_prefix_length(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))

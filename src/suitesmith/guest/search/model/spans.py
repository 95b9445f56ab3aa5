"""Converting the positions of a module's AST nodes to character offsets in its source."""

import ast
import bisect
import itertools
import re


class Spans:
    def __init__(self, source: str) -> None:
        # Split as Python's parser does: `splitlines` would also split at a form feed.
        self._lines = re.findall(r".*?(?:\r\n|\r|\n)|.+", source, re.DOTALL)
        self._starts = list(itertools.accumulate(map(len, self._lines), initial=0))

    def of(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Give the offsets of the start and end of `node`, including its decorators."""
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        if decorators := getattr(node, "decorator_list", None):
            return self.start_of(decorators[0].lineno), end
        return self._offset(node.lineno, node.col_offset), end

    def statement_at(
        self, parent: ast.Module | ast.ClassDef, offset: int
    ) -> tuple[ast.stmt | None, ast.ClassDef | None]:
        """Find the module-level or class-level statement at `offset`, and its class, if any."""
        at = bisect.bisect_right(parent.body, offset, key=lambda node: self.of(node)[0])
        node = parent.body[at - 1] if at and offset < self.of(parent.body[at - 1])[1] else None
        if isinstance(node, ast.ClassDef):
            return self.statement_at(node, offset)
        return node, parent if isinstance(parent, ast.ClassDef) else None

    def start_of(self, line: int) -> int:
        return self._starts[line - 1]

    def _offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())

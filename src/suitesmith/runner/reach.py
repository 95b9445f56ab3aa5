"""Finding which tests run each statement of a module."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from suitesmith.mutants.text import Text
from suitesmith.runner.baseline import BaselineTrace


class Reached(NamedTuple):
    at_import: bool
    """Whether collection runs the statement, or may run it untraced."""
    tests: tuple[int, ...]
    """The tests that run the statement, by index in the baseline."""


class Reach:
    """The line coverage of one file in the baseline, by test."""

    def __init__(
        self,
        collection: BaselineTrace,
        tests: Sequence[BaselineTrace],
        path: str,
        tree: ast.Module,
        text: Text,
    ) -> None:
        self._statements = _statements(tree, text)
        self._collected_lines = set(collection.lines.get(path, ()))
        self._collection_is_opaque = collection.untraced or path in collection.read
        self._by_line: defaultdict[int, list[int]] = defaultdict(list)
        for index, trace in enumerate(tests):
            for line in trace.lines.get(path, ()):
                self._by_line[line].append(index)
        self._of_lines = cache(self._find)
        self.readers = [index for index, trace in enumerate(tests) if path in trace.read]
        """The tests that read the file as text."""
        self.unknown = sorted({*self.readers, *(i for i, t in enumerate(tests) if t.untraced)})
        """Tests that read the file or ran untraced, and so could notice any of its mutants."""
        self.users = sorted({*self.unknown}.union(*self._by_line.values()))
        """The tests that were seen to run a line of the file, plus those in `unknown`."""
        first = min((indices[0] for indices in self._by_line.values()), default=len(tests))
        self.imported_by = -1 if self._collected_lines else first
        """The index of the test that first imports the file, or -1 if collection does."""

    def of(self, line: int) -> Reached:
        return self._of_lines(self._statements.get(line, range(line, line + 1)))

    def _find(self, lines: range) -> Reached:
        tests = {index for line in lines for index in self._by_line.get(line, ())}
        at_import = self._collection_is_opaque or not self._collected_lines.isdisjoint(lines)
        return Reached(at_import, tuple(sorted(tests)))


def first_line(node: Any) -> int:
    """The first line of a statement, counting its decorators."""
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]))


def _statements(tree: ast.Module, text: Text) -> dict[int, range]:
    """Map each line to its statement's range of lines. If one of them ran, the statement ran."""
    found: dict[int, range] = {}
    for node in ast.walk(tree):  # Parents come first, so that children overrule them.
        if not isinstance(node, ast.stmt | ast.ExceptHandler):
            continue
        first = first_line(node)
        last = end = node.end_lineno or first
        if isinstance(node, ast.Match):  # Each `case` counts as run if the `match` header ran.
            last = node.subject.end_lineno or first
        elif body := getattr(node, "body", None):
            last = end = max(node.lineno, first_line(body[0]) - 1)
        shares_line = text.source[text.line_start(node.lineno) : text.start(node)].strip()
        start = found[first].start if shares_line and first in found else first
        found.update(dict.fromkeys(range(first, end + 1), range(start, last + 1)))
    return found

"""Backward slicing: finding all the code that given statements call or get their values from.

Calls come from the traces, and data flow from names (`links.py`). Each mutant of import-time code
makes pytest collect again, which is slow, so such code is added only if the slice uses its name.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from suitesmith.runner.baseline import BaselineTrace, Place
from suitesmith.score.affected import CoveredLines, statements_at
from suitesmith.score.changes import Modules
from suitesmith.score.links import ANYWHERE, Name, links_of, mentions, names_in_arguments
from suitesmith.score.statements import Statement

Calls = Mapping[Place, set[Place]]


class Slice:
    def __init__(
        self, modules: Modules, collection: BaselineTrace, tests: Sequence[BaselineTrace]
    ) -> None:
        self._in_tests, self._ran = CoveredLines(tests), CoveredLines([collection, *tests])
        self._has_untraced_tests = any(trace.untraced for trace in tests)
        self._modules = {
            p: m for p, m in modules.items() if self._has_untraced_tests or self._ran[p]
        }
        self._callees: defaultdict[Place, set[Place]] = defaultdict(set)
        self._callers: defaultdict[Place, set[Place]] = defaultdict(set)
        self._callees_at_import: defaultdict[Place, set[Place]] = defaultdict(set)
        for caller, callee in (call for trace in tests for call in trace.calls):
            self._callees[caller].add(callee)
            self._callers[callee].add(caller)
        for caller, callee in collection.calls:
            self._callees_at_import[caller].add(callee)
        self._names: set[Name] = set()
        self._edited: set[Statement] = set()
        self._built_at_import: set[Statement] = set()
        self.statements: set[Statement] = set()
        self.nearby: set[Statement] = set()
        """Statements whose inputs may have changed. Their own dependencies are not added."""

    def add_edits(self, found: Iterable[Statement | Name], functions: Iterable[Statement]) -> None:
        """Add the statements and names `found` in edited `functions`, and their callers' arguments.

        The rest of those functions, and of their callers, goes in `nearby`. Call this after `add`.
        """
        self._edited.update(functions)
        waiting = list(found)
        for function in self._edited:
            self.nearby.update(self._run_in(function, self._in_tests))
            for call in self._follow(self._callers, [function, *function.decorators]):
                waiting += names_in_arguments(call)
                self.nearby.update(self._run_in(call.function or call, self._in_tests), [call])
        self.add(waiting)

    def add(self, found: Iterable[Statement | Name]) -> None:
        waiting = list(found)
        while waiting:
            if isinstance(item := waiting.pop(), Name):
                if item not in self._names:
                    self._names.add(item)
                    waiting += self._providers(item)
            elif item not in self.statements:
                self.statements.add(item)
                waiting += self._needs(item)

    def _needs(self, statement: Statement) -> Iterator[Statement | Name]:
        """Yield what `statement` depends on: its parent, the names it uses, the code it calls."""
        if statement.parent:
            yield statement.parent
        yield from statement.decorators
        if isinstance(statement.node, ast.ClassDef):
            yield from filter(self._is_used_field, statement.with_contents())
        if not statement.is_import:  # `_providers` follows only the imported names that are used.
            yield from (name for link in links_of(statement) for name in link.uses)
        for callee in self._follow(self._callees, [statement]):
            yield from self._body(callee.defined) if callee.defined else [callee]
        if statement.holder is None and not isinstance(statement.node, ast.ClassDef):
            yield from self._called_at_import(statement)

    def _providers(self, name: Name) -> Iterator[Statement | Name]:
        """Yield the statements that ran and gave `name` a value, and the names that they used."""
        for statement in mentions(name, self._modules):
            function, holder = statement.function, statement.holder
            # Include a class's members only if the class itself is in the slice.
            is_in_use = (
                function or holder is None or holder in self.statements or self._has_untraced_tests
            )
            lines = self._in_tests if function and name.where == ANYWHERE else self._ran
            if not is_in_use or not self._has_run(statement, lines):
                continue
            for link in (link for link in links_of(statement) if name in link.provides):
                yield statement
                yield from link.uses
                if statement.defined:  # A cache may hold the result of an earlier test's call.
                    yield from self._body(statement.defined)

    def _is_used_field(self, statement: Statement) -> bool:
        """Whether this class attribute is used by name, or is annotated like a dataclass field."""
        if statement.function or statement.defined:
            return False
        names = (Name(ANYWHERE, word) for word in statement.bound)
        return isinstance(statement.node, ast.AnnAssign) or not self._names.isdisjoint(names)

    def _called_at_import(self, statement: Statement) -> Iterator[Statement]:
        """The statements that ran at import to build a module-level value."""
        waiting = [statement]
        while waiting:
            for callee in self._follow(self._callees_at_import, [waiting.pop()]):
                if callee not in self._built_at_import:
                    self._built_at_import.add(callee)
                    body = self._run_in(callee.defined or callee, self._ran)
                    waiting += body
                    yield from (callee, *body)

    def _body(self, function: Statement) -> list[Statement]:
        return [] if function in self._edited else self._run_in(function, self._in_tests)

    def _run_in(self, function: Statement, lines: CoveredLines) -> list[Statement]:
        inside = (s for s in function.with_contents() if s.function is function)
        return [statement for statement in inside if self._has_run(statement, lines)]

    def _follow(self, calls: Calls, start: list[Statement]) -> set[Statement]:
        places = ((statement.path, line) for statement in start for line in statement.lines)
        return statements_at((end for at in places for end in calls.get(at, ())), self._modules)

    def _has_run(self, statement: Statement, lines: CoveredLines) -> bool:
        return self._has_untraced_tests or lines.include(statement)

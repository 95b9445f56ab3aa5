"""Finding the tests that a change affects. `docs/ci.md` has the method and its limits."""

import ast
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.runner.baseline import Baseline, BaselineTrace, Place
from suitesmith.score.changes import Changes, Modules
from suitesmith.score.links import ANYWHERE, Link, Name, links_of, mentions, names_of
from suitesmith.score.statements import Statement
from suitesmith.suites.syntax import Function


class PassedTest(NamedTuple):
    name: str
    inputs: tuple[str, ...]
    """Two digests: of the test's marks and fixtures, and of its parameters."""
    trace: BaselineTrace

    def statements(self, modules: Modules) -> set[Statement]:
        """The statements that the test ran."""
        lines = self.trace.lines.items()
        return {s for path, numbers in lines if path in modules for s in modules[path].at(numbers)}


def passed_tests(baseline: Baseline) -> list[PassedTest]:
    # If pytest imported the package before tracing began, the traces are incomplete.
    inputs, is_incomplete = baseline.collected.inputs, bool(baseline.collected.already_imported)
    return [
        PassedTest(
            case.name,
            inputs.get(case.name, ()),
            replace(trace, untraced=True) if is_incomplete else trace,
        )
        for case, trace in zip(baseline.run.cases, baseline.tests, strict=True)
        if case.outcome == "passed"
    ]


class Impact:
    """The statements of the working tree that may behave differently than at the base.

    They are the edited functions, and whatever uses a value that an edit has changed.
    """

    def __init__(
        self, changes: Changes, collection: BaselineTrace, sources: Collection[str]
    ) -> None:
        self._changes, self._modules, self._at_import = (
            changes,
            changes.head,
            CoveredLines([collection]),
        )
        self.statements: set[Statement] = set()
        self._names: set[Name] = set()
        self.strengthened = {
            statement
            for function in changes.edited_functions
            if function.path not in sources and self._has_only_gained_checks(function)
            for version in (function, changes.at_base(function))
            for statement in (version.with_contents() if version else ())
        }
        """The statements, in both revisions, of tests that only gained checks or parameter rows."""
        edited = (changes.edited | changes.edited_functions) - self.strengthened
        self.altered: set[Statement] = set()
        """The part of `statements` that an edit elsewhere affects, such as to a constant."""
        for statement in filter(changes.is_at_head, edited):
            if statement.function or isinstance(statement.node, Function):
                self.statements.update(statement.with_contents())
            else:
                self._mark_altered(statement)
        readers = statements_at(collection.opened, self._modules)
        for statement in readers:
            self._mark_altered(statement)
        self._mark_users([*self._changed_names(readers)])
        self._lines = CoveredLines([])
        for statement in filter(changes.is_at_head, self.statements | self.strengthened):
            self._lines[statement.path].update(statement.lines)
        self._touches_old_code = not all(map(changes.is_at_head, edited))
        self._touches_old_code |= any(map(changes.at_base, self.statements))
        in_hooks = any(s.function and self._at_import.include(s) for s in self.statements)
        self._may_change_rows = in_hooks or changes.has_side_effects

    def inputs_of(self, test: PassedTest) -> tuple[str, ...]:
        """The digests of the test's inputs that should be compared with those at the base.

        Parameters can differ in every run, as `datetime.now()` does. So they are compared only if
        the change could have reached them.
        """
        return test.inputs if self._may_change_rows or self._runs_an_edit(test) else test.inputs[:1]

    def affects(self, test: PassedTest) -> bool:
        """Whether this test of the working tree may do anything that it did not do at the base."""
        is_unknown = test.trace.untraced and self._touches_old_code
        return is_unknown or self._has_changed_data(test) or self._runs_an_edit(test)

    def has_changed_inputs(self, old: PassedTest, new: PassedTest) -> bool:
        """Whether a test's marks, fixtures, parameters or data files differ from the base's."""
        inputs = self.inputs_of(new)
        return inputs != old.inputs[: len(inputs)] or any(map(self._has_changed_data, (old, new)))

    def _has_changed_data(self, test: PassedTest) -> bool:
        """Whether the test reads or is a changed data file, or is a doctest of a changed name."""
        if test.trace.untraced and not test.trace.lines:  # Tracing failed, so assume the worst.
            return True
        is_changed_file = test.name.partition("::")[0] in self._changes.data
        uses = (Name(ANYWHERE, word) for word in test.trace.doctest_names)
        return is_changed_file or bool(test.trace.opened) or not self._names.isdisjoint(uses)

    def _runs_an_edit(self, test: PassedTest) -> bool:
        lines = test.trace.lines.items()
        return any(not self._lines[path].isdisjoint(numbers) for path, numbers in lines)

    def _has_only_gained_checks(self, function: Statement) -> bool:
        """Whether the test's only edits are new asserts, appended code and `parametrize` rows."""
        changes = self._changes
        old = changes.at_base(function) if changes.is_at_head(function) else None
        if old is None or not function.scope.rpartition(".")[2].startswith("test"):
            return False
        before, now = (
            [
                s
                for s in version.in_order()
                if not (s.defined is version and "parametrize(" in s.text)
            ]
            for version in (old, function)
        )
        kept = [s for s in now if changes.at_base(s) or not isinstance(s.node, ast.Assert)]
        start = kept[: len(before)]
        return [*map(changes.at_base, start)] == before and changes.edited.isdisjoint(start)

    def _mark_altered(self, statement: Statement) -> None:
        """Mark `statement` as altered, with its body or the definition that it decorates."""
        contents = (statement.defined or statement).with_contents()
        self.statements.update(contents)
        self.altered.update(contents)

    def _changed_names(self, readers: set[Statement]) -> Iterator[Name]:
        """Yield the names whose value changed. `readers` read changed data files at import."""
        yield from (Name(ANYWHERE, os.path.basename(path)) for path in self._changes.data)
        for statement in readers.union(s for s in self.statements if s.function):
            yield from self._stored_names(statement, links_of(statement))
        for statement in self._changes.edited - self.strengthened:
            if statement.function is None:
                yield from self._rebound(statement)

    def _mark_users(self, names: list[Name]) -> None:
        """Mark the statements that use these names, and in turn the users of their results."""
        while names:
            if (name := names.pop()) not in self._names:
                self._names.add(name)
                for statement in mentions(name, self._modules):
                    if links := [link for link in links_of(statement) if name in link.uses]:
                        self._mark_altered(statement)
                        names += self._stored_names(statement, links)

    def _stored_names(self, statement: Statement, links: Iterable[Link]) -> Iterator[Name]:
        """Yield the names that keep the statement's result for tests that don't run it."""
        function = statement.function
        is_cached = function and any("cache" in s.text for s in function.decorators)
        if function is None or is_cached or self._at_import.include(statement):
            yield from (name for link in links for name in link.provides)
            if function:
                yield from names_of(function)

    def _rebound(self, statement: Statement) -> Iterator[Name]:
        """Yield the names whose value changes because this import-time statement was edited."""
        changes = self._changes
        is_new = changes.is_at_head(statement)
        other = (changes.base if is_new else changes.head).get(statement.path)
        others = other.statements if other else []
        links = set(links_of(statement))
        if statement.is_import:
            links -= {link for s in others if s.is_import for link in links_of(s)}
        is_function = isinstance(statement.node, Function)
        if is_function and (is_new or any(s.scope == statement.scope for s in others)):
            return  # A test that uses the function runs its lines, which the trace shows.
        for name in (name for link in links for name in link.provides):
            # A new name affects old code only if it shadows another in the same file or class.
            may_shadow = name.where == statement.path or statement.holder is not None
            if not is_new or not statement.bound or (name.word in statement.bound and may_shadow):
                yield name


class CoveredLines(defaultdict[str, set[int]]):
    """The line numbers that the traces ran, by path."""

    def __init__(self, traces: Iterable[BaselineTrace]) -> None:
        super().__init__(set)
        for trace in traces:
            for path, lines in trace.lines.items():
                self[path].update(lines)

    def include(self, statement: Statement) -> bool:
        return not self[statement.path].isdisjoint(statement.lines)


def statements_at(places: Iterable[Place], modules: Modules) -> set[Statement]:
    return {s for path, line in places if path in modules for s in modules[path].at([line])}

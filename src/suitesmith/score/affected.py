"""Which tests a change affects, and which unchanged statements may have lost a check.

Both go by what the tests did in the two revisions. `docs/ci.md` has the method and its limits.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from suitesmith.guest.case_names import as_named_in
from suitesmith.runner.baseline import Baseline, Place, Trace
from suitesmith.score.changes import Changes, Modules
from suitesmith.score.links import ANYWHERE, Link, Name, links_of, mentions, names_of
from suitesmith.score.statements import Function, Statement


class Test(NamedTuple):
    """One test that passed."""

    name: str
    inputs: str
    trace: Trace


def passed_tests(baseline: Baseline) -> list[Test]:
    inputs, blind = baseline.collected.inputs, bool(baseline.collected.already_imported)
    return [
        Test(case.name, inputs.get(case.name, ""), Trace() if blind else trace)
        for case, trace in zip(baseline.run.cases, baseline.tests, strict=True)
        if case.outcome == "passed"
    ]


class Impact:
    """The statements of the working tree that may behave otherwise than at the base.

    They are the edited functions, and whatever uses a value that an edit has changed.
    """

    def __init__(self, changes: Changes, collection: Trace) -> None:
        self._changes, self._at_import = changes, _Lines([collection])
        self._modules = changes.head
        self.statements: set[Statement] = set()
        self._names: set[Name] = set()
        edited = {s for s in changes.edited | changes.edited_functions if changes.is_at_head(s)}
        names = [Name(ANYWHERE, os.path.basename(path)) for path in changes.data]
        for statement in edited:
            self._mark(statement)
        for statement in [s for s in self.statements if s.function]:
            names += self._lasting_names(statement, links_of(statement))
        for statement in changes.edited:
            if statement.function is None:
                names += self._rebound(statement)
        for statement in _statements_at(collection.opened, self._modules):
            self._mark(statement)
            names += self._lasting_names(statement, links_of(statement))
        self._spread(names)
        self._lines = _Lines([])
        for statement in self.statements:
            self._lines[statement.path].update(statement.lines)
        self._has_old_edits = not all(map(changes.is_at_head, changes.edited_functions))
        self._has_old_edits |= any(map(changes.at_base, self.statements))

    def affects(self, test: Test) -> bool:
        """Whether this test of the working tree may do anything that it did not do at the base."""
        lines = test.trace.lines.items()
        return (
            self.changes_inputs_of(test)
            or (test.trace.untraced and self._has_old_edits)
            or any(not self._lines[path].isdisjoint(numbers) for path, numbers in lines)
        )

    def changes_inputs_of(self, test: Test) -> bool:
        """Whether it reads a changed file or is one, or is a doctest of a changed value."""
        is_changed_file = test.name.partition("::")[0] in self._changes.data
        uses = (Name(ANYWHERE, word) for word in test.trace.doctest_names)
        return is_changed_file or bool(test.trace.opened) or not self._names.isdisjoint(uses)

    def _mark(self, statement: Statement) -> None:
        self.statements.update((statement.defined or statement).with_contents())

    def _spread(self, names: list[Name]) -> None:
        while names:
            if (name := names.pop()) not in self._names:
                self._names.add(name)
                for statement in mentions(name, self._modules):
                    if links := [link for link in links_of(statement) if name in link.uses]:
                        self._mark(statement)
                        names += self._lasting_names(statement, links)

    def _lasting_names(self, statement: Statement, links: Iterable[Link]) -> Iterator[Name]:
        """The names through which a test could get this statement's result without running it."""
        function = statement.function
        is_cached = function and any("cache" in s.text for s in function.decorators)
        if function is None or is_cached or self._at_import.include(statement):
            yield from (name for link in links for name in link.provides)
            yield from names_of(function) if function else ()

    def _rebound(self, statement: Statement) -> Iterator[Name]:
        """The names that an edited statement at import, of either revision, gives a new meaning."""
        changes = self._changes
        is_new = changes.is_at_head(statement)
        other = (changes.base if is_new else changes.head).get(statement.path)
        others = other.statements if other else []
        links = set(links_of(statement))
        if statement.is_import:
            links -= {link for s in others if s.is_import for link in links_of(s)}
        is_function = isinstance(statement.node, Function)
        if is_function and (is_new or any(s.scope == statement.scope for s in others)):
            return  # Whoever uses the function runs it, and the trace shows that.
        for name in (name for link in links for name in link.provides):
            # No old code in another file can use a new global, nor depend on a new field's default.
            is_own = name.word in statement.bound
            is_visible = name.where == statement.path or statement.holder is not None
            if not is_new or not statement.bound or (is_own and is_visible):
                yield name


class Risk(NamedTuple):
    statements: set[Statement]
    """Of the base: those whose mutants a test may have caught there, and may no longer catch."""
    tests: set[str]
    """The tests that may have been weakened, by their names in both revisions."""


def find_risk(
    changes: Changes, impact: Impact, head: Baseline, base: Baseline, sources: Collection[str]
) -> Risk:
    """Compare each test that ran at the `base` with the same test now.

    A test that is gone or was edited puts at risk all that it ran. One that only runs edited
    source puts at risk those functions, their callers, and all that they call or use.
    """
    old_tests, new_tests = passed_tests(base), passed_tests(head)
    names = as_named_in([*base.collected.inputs], [test.name for test in new_tests])
    by_name = dict(zip(names, new_tests, strict=True))
    renamed = {
        (test.inputs, frozenset(map(changes.at_base, _ran(test, changes.head)))): test
        for name, test in by_name.items()
        if name not in base.collected.inputs
    }
    used = _Slice(changes.base, base.collection, old_tests)
    weakened: set[str] = set()
    for old in old_tests:
        before = _ran(old, changes.base)
        new = by_name.get(old.name) or renamed.get((old.inputs, frozenset(before)))
        now = _ran(new, changes.head) if new else set()
        differing = before - {changes.at_base(s) for s in now - impact.statements}
        differing |= {s for s in before if s.function in changes.edited_functions}
        is_edited = (
            new is None
            or new.inputs != old.inputs
            or impact.changes_inputs_of(new)
            or impact.changes_inputs_of(old)
            or any(s.path not in sources for s in differing | (now & impact.statements))
        )
        if is_edited and old.trace.untraced:
            used.add(s for module in changes.base.values() for s in module.statements)
        elif is_edited:
            used.add([*before, *(Name(ANYWHERE, word) for word in old.trace.doctest_names)])
        elif old.trace.untraced:
            kept = filter(None, map(changes.at_base, impact.statements))
            gone = (s for s in changes.edited if not changes.is_at_head(s))
            used.add_functions_of({*differing, *kept, *gone})
        elif differing:
            used.add_functions_of(differing)
        else:
            continue
        weakened |= {old.name, new.name} if new else {old.name}
    return Risk(used.statements | used.callers, weakened)


class _Slice:
    """Some statements of the base, with all that they call and all that gives them a value."""

    def __init__(self, modules: Modules, collection: Trace, tests: list[Test]) -> None:
        traces = [collection, *(test.trace for test in tests)]
        self._ran = _Lines(traces)
        self._is_blind = any(test.trace.untraced for test in tests)
        self._modules = {p: m for p, m in modules.items() if self._is_blind or self._ran[p]}
        self._callees: defaultdict[Place, set[Place]] = defaultdict(set)
        self._callers: defaultdict[Place, set[Place]] = defaultdict(set)
        for caller, callee in (call for trace in traces for call in trace.calls):
            self._callees[caller].add(callee)
            self._callers[callee].add(caller)
        self._seen: set[Name] = set()
        self._entered: set[Statement] = set()
        self._with_callers: set[Statement] = set()
        self.statements: set[Statement] = set()
        self.callers: set[Statement] = set()
        """The rest of each calling function, which gets other values now. It is not followed."""

    def add_functions_of(self, statements: Collection[Statement]) -> None:
        """Add the whole functions that hold `statements`, and the calls of those functions."""
        self.add(statements)
        for function in {s.function for s in statements if s.function} - self._with_callers:
            self._with_callers.add(function)
            self.add(self._enter(function))
            for call in self._follow(self._callers, [function, *function.decorators]):
                self.add([call])
                if call.function:
                    self.callers.update(filter(self._has_run, call.function.with_contents()))

    def add(self, found: Iterable[Statement | Name]) -> None:
        waiting = list(found)
        while waiting:
            if isinstance(item := waiting.pop(), Name):
                if item not in self._seen:
                    self._seen.add(item)
                    waiting += self._providers(item)
            elif item not in self.statements:
                self.statements.add(item)
                waiting += self._needs(item)

    def _needs(self, statement: Statement) -> Iterator[Statement | Name]:
        if statement.parent:
            yield statement.parent
        yield from statement.decorators
        if not statement.is_import:  # What an import binds is followed name by name.
            yield from (name for link in links_of(statement) for name in link.uses)
        for callee in self._follow(self._callees, [statement]):
            yield from self._enter(callee.defined) if callee.defined else [callee]

    def _providers(self, name: Name) -> Iterator[Statement | Name]:
        for statement in filter(self._has_run, mentions(name, self._modules)):
            for link in (link for link in links_of(statement) if name in link.provides):
                yield from self._enter(statement.defined) if statement.defined else [statement]
                yield from link.uses

    def _enter(self, definition: Statement) -> list[Statement]:
        """A function with the statements that it ran, or a class with its fields."""
        if definition in self._entered:
            return []
        self._entered.add(definition)
        inside = (s for s in definition.with_contents() if s.holder is definition)
        return [definition, *(s for s in inside if not s.defined and self._has_run(s))]

    def _follow(self, calls: Mapping[Place, set[Place]], start: list[Statement]) -> set[Statement]:
        places = ((statement.path, line) for statement in start for line in statement.lines)
        return _statements_at((end for at in places for end in calls.get(at, ())), self._modules)

    def _has_run(self, statement: Statement) -> bool:
        return self._is_blind or self._ran.include(statement)


class _Lines(defaultdict[str, set[int]]):
    """By path, the lines that some traces ran."""

    def __init__(self, traces: Iterable[Trace]) -> None:
        super().__init__(set)
        for trace in traces:
            for path, lines in trace.lines.items():
                self[path].update(lines)

    def include(self, statement: Statement) -> bool:
        return not self[statement.path].isdisjoint(statement.lines)


def _ran(test: Test, modules: Modules) -> set[Statement]:
    lines = test.trace.lines.items()
    return {s for path, numbers in lines if path in modules for s in modules[path].at(numbers)}


def _statements_at(places: Iterable[Place], modules: Modules) -> set[Statement]:
    return {s for path, line in places if path in modules for s in modules[path].at([line])}

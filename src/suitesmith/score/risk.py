"""Finding unchanged statements that the tests may no longer check, from both revisions' traces."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from suitesmith.guest.case_names import as_named_in
from suitesmith.runner.baseline import Baseline
from suitesmith.score.affected import Impact, PassedTest, passed_tests
from suitesmith.score.changes import Changes
from suitesmith.score.links import ANYWHERE, Name, links_of
from suitesmith.score.slicing import Slice
from suitesmith.score.statements import Statement


class Risk(NamedTuple):
    statements: set[Statement]
    """The base's statements whose mutants the tests may have caught then, but miss now."""
    tests: set[str]
    """The tests that may have been weakened, by their names in both revisions."""


def find_risk(
    changes: Changes, impact: Impact, head: Baseline, base: Baseline, sources: Collection[str]
) -> Risk:
    """Compare each test that ran at the `base` with the same test now.

    If a test was deleted or edited, every statement that it ran is at risk. If it only runs edited
    source, the statements at risk are those whose values reach the edits, and those that it no
    longer runs.
    """
    used = Slice(changes.base, base.collection, [test.trace for test in passed_tests(base)])
    weakened: set[str] = set()
    edits: set[Statement | Name] = set()
    functions: set[Statement] = set()
    for old, new in _pairs(changes, head, base):
        before = old.statements(changes.base)
        now = new.statements(changes.head) if new else set()
        found = _lost_effects(changes, impact, before, now)
        met = before.intersection(found) | (now & impact.statements)
        if old.trace.untraced:  # With no trace, assume that it ran every edit.
            found.update(s for s in changes.edited if not changes.is_at_head(s))
            found.update(filter(None, map(changes.at_base, impact.statements)))
        if (
            new is None
            or impact.has_changed_inputs(old, new)
            or any(s.path not in sources for s in met)
        ):
            everything = (s for module in changes.base.values() for s in module.statements)
            used.add(everything if old.trace.untraced else before)
            used.add(Name(ANYWHERE, word) for word in old.trace.doctest_names)
        elif found:
            edits |= found
            functions.update(changes.edited_functions.intersection(s.function for s in before))
            altered = filter(None, map(changes.at_base, now & impact.altered))
            functions.update(s.function for s in altered if s.function)
        else:
            continue
        weakened |= {old.name, new.name} if new else {old.name}
    used.add_edits(edits, functions)
    return Risk(used.statements | used.nearby, weakened)


def _pairs(
    changes: Changes, head: Baseline, base: Baseline
) -> Iterator[tuple[PassedTest, PassedTest | None]]:
    """Pair each test that passed at the base with the same test now, by name or by behaviour."""
    tests = passed_tests(head)
    names = as_named_in([*base.collected.inputs], [test.name for test in tests])
    by_name = dict(zip(names, tests, strict=True))
    renamed = {
        (test.inputs, frozenset(map(changes.at_base, test.statements(changes.head)))): test
        for name, test in by_name.items()
        if name not in base.collected.inputs
    }
    for old in passed_tests(base):
        behaviour = old.inputs, frozenset(old.statements(changes.base))
        yield old, by_name.get(old.name) or renamed.get(behaviour)


def _lost_effects(
    changes: Changes, impact: Impact, before: set[Statement], now: set[Statement]
) -> set[Statement | Name]:
    """Find the base's statements and names whose effect a test may no longer see.

    `before` holds the statements that the test ran at the base, and `now` those that it runs now.
    """
    found: set[Statement | Name] = set(filter(None, map(changes.at_base, now & impact.altered)))
    # A new statement may mask the effect of the code that it encloses, or whose result it replaces.
    edited = (now & changes.edited) - impact.strengthened
    added = [s for s in edited if not _is_harmless(s, changes)]
    for new in added:
        found.update(before.intersection(map(changes.at_base, new.with_contents())))
        found.update(name for link in links_of(new) for name in link.provides)
        if new.function and (old_function := changes.at_base(new.function)):
            found.add(old_function)
    for function in changes.edited_functions.intersection(s.function for s in before):
        versions = filter(None, (function, changes.at_head(function)))
        if function in changes.edited:  # Its signature has changed.
            found.add(function)
        elif all(changes.edited.isdisjoint(version.with_contents()) for version in versions):
            found.update(before.intersection(function.with_contents()))  # Its body was reordered.
    lost = before.difference(map(changes.at_base, now))
    # If no edit explains them, the `lost` statements were only skipped thanks to a warm cache.
    is_edit = any(s.function in changes.edited_functions or s in changes.edited for s in lost)
    if found or added or is_edit or changes.has_side_effects:
        found |= lost
    return found


def _is_harmless(new: Statement, changes: Changes) -> bool:
    """Whether `new` can't mask old code: it is an import, an `if`, or old code under an `if`.

    If an `if` sends the test down another branch, that shows as statements that it no longer runs.
    """
    is_under_an_if = changes.at_base(new) and new.parent and isinstance(new.parent.node, ast.If)
    return bool(is_under_an_if) or isinstance(new.node, ast.If) or new.is_import

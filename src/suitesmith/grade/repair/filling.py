"""Editing a suite from the recorder's events: each failing statement is corrected or dropped."""

import re
from collections import defaultdict

from msgspec.structs import replace

from suitesmith.grade.repair.observations import Event, Observations, rows_of
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.grade.repair.pruning import drop_step
from suitesmith.grade.repair.rewriting import Rewriter
from suitesmith.grade.repair.structure import fresh_name
from suitesmith.grade.repair.tables import CaseTable
from suitesmith.suites.syntax import Function

_MAX_COPIES = 6
"""The most copies to make of a test or loop, for table rows that need a different assertion."""


def fill(outline: Outline, observations: Observations) -> None:
    odd_rows: dict[CaseTable, dict[int, tuple[OutlineStep, Event]]] = defaultdict(dict)
    rewriter = Rewriter(outline)
    for step, events in observations.failing.items():
        if rewriter.restate(step.node):
            continue
        wrong = [event for event in events if not event.passed]
        left = [event for event in wrong if not _fill_cell(rewriter, step, event, events)]
        if not left:
            continue
        if len(left) == len(events) and (common := _common(left)):
            if common.problem or not rewriter.rewrite(step, common):
                drop_step(outline, step, common.problem or "cannot be given the real result")
        elif table := _table_to_split(outline, left, events):
            for event in left:
                odd_rows[table].setdefault(rows_of(event, outline)[table], (step, event))
        else:
            drop_step(outline, step, left[0].problem or "gives different results in one test")
    taken = {name.rpartition("::")[2] for name in outline.script.tests}
    for table, rows in odd_rows.items():
        _split(outline, table, rows, taken)


def _outcome(event: Event) -> object:
    return event.value, event.of_core, event.error and event.error.name, event.problem is None


def _common(events: list[Event]) -> Event | None:
    """Merge the events into one if they agree, ignoring exception messages; else None."""
    first = events[0]
    if any(_outcome(event) != _outcome(first) for event in events):
        return None
    if first.error and any(event.error != first.error for event in events):
        return replace(first, error=replace(first.error, message=None))
    return first


def _fill_cell(rewriter: Rewriter, step: OutlineStep, event: Event, events: list[Event]) -> bool:
    """Write the actual value into the row's expected cell, if every run of that row gave it."""
    if not (step.comparison and step.comparison.expected and event.value) or event.of_core:
        return False
    for table, row in rows_of(event, rewriter.outline).items():
        cell = table.cell(row, step.comparison.expected)
        same_row = (e for e in events if rows_of(e, rewriter.outline).get(table) == row)
        if cell and all(other.value == event.value for other in same_row):
            return rewriter.fill_elsewhere(step, event.value, cell, table.owner)
    return False


def _table_to_split(outline: Outline, wrong: list[Event], events: list[Event]) -> CaseTable | None:
    """Find the innermost table whose row alone decides the step's outcome."""
    for table in reversed(rows_of(wrong[0], outline)):
        outcomes = defaultdict(set)
        for event in events:
            outcomes[rows_of(event, outline).get(table)].add(_outcome(event))
        if None not in outcomes and all(len(found) == 1 for found in outcomes.values()):
            return table
    return None


def _split(
    outline: Outline, table: CaseTable, rows: dict[int, tuple[OutlineStep, Event]], taken: set[str]
) -> None:
    """Move the `rows` that need a different assertion into copies of their test or loop.

    The next recording fills in the copies. Rows that can't be mended are dropped.
    """
    script = outline.script
    groups: dict[object, list[int]] = defaultdict(list)
    for row, (step, event) in sorted(rows.items()):
        if not event.problem:
            groups[step, _outcome(event)].append(row)
    moved = list(groups.values())[:_MAX_COPIES]
    if len(rows) == len(table.rows.elts) and moved:
        staying = moved.pop(0)
        rows = {row: found for row, found in rows.items() if row not in staying}
    for group in moved:
        text, gap = table.copy_for(script, group), "\n"
        if isinstance(table.owner, Function):
            name = fresh_name(table.owner.name, taken)
            text = re.sub(rf"(?<=def ){table.owner.name}\b", name, text, count=1)
            gap = "\n\n" if script.margin(table.owner) else "\n\n\n"
        script.append(table.owner, gap + script.margin(table.owner) + text)
        script.note(
            "moved", rows[group[0]][0].test, script.listed([table.rows.elts[r] for r in group])
        )
    for row, (step, event) in rows.items():
        if not any(row in group for group in moved):
            reason = event.problem or "behaves unlike the other rows"
            script.note("dropped", step.test, script.source(table.rows.elts[row]), reason)
    table.remove(script, sorted(rows))

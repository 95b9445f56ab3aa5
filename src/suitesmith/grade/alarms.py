"""Counting a reply's failures on buggy code. An alarm is true if it passes on the fixed code."""

from typing import NamedTuple

from msgspec.structs import replace

from suitesmith.grade.repair.extraction import extract_code
from suitesmith.grade.repair.observations import Event
from suitesmith.grade.repair.outline import Outline, OutlineStep
from suitesmith.grade.repair.rounds import mended_outline, record
from suitesmith.records.measures import Measures
from suitesmith.records.task import Task
from suitesmith.runner import Runner

_Place = tuple[OutlineStep, tuple[tuple[int, int], ...]]
"""A statement, and the (table, row) indexes of the loops and parameters that it ran with."""


class Alarms(NamedTuple):
    values: int = 0
    """How many of the reply's expected values were checked. Each row of a table counts as one."""
    true: int = 0
    """Expectations that fail on the buggy code and pass on the correct code."""
    false: int = 0
    """Expectations that fail on both: the model is wrong, whether or not the bug shows there."""


def alarms(runner: Runner, task: Task, reply: str) -> Measures:
    """Count the true and false alarms of a reply that was written for `task.buggy_source`."""
    found = count_alarms(runner, replace(task, source=task.buggy_source), reply, task.source)
    return Measures(
        task.id,
        {
            "true_alarms_per_suite": found.true,
            "false_alarms_per_suite": found.false,
            "bug_flagged": found.true > 0,
            "false_alarm": found.false > 0,
        },
    )


def count_alarms(runner: Runner, buggy: Task, reply: str, correct_source: str) -> Alarms:
    """Mend the reply's imports and layout, and run it unfilled on the buggy and correct code."""
    try:
        outline = mended_outline(runner, buggy, extract_code(reply).text)
        if not outline.script.tests:
            return Alarms()
        shown = _events(runner, buggy, outline)
    except RecursionError:  # Code can parse, yet be nested too deeply for our tree walks.
        return Alarms()
    raised = [place for place, events in shown.items() if any(map(_contradicts, events))]
    correct = _events(runner, replace(buggy, source=correct_source), outline) if raised else {}
    true = sum(place in correct and all(e.passed for e in correct[place]) for place in raised)
    values = {place for place, events in shown.items() if place[0].is_site and _any_passed(events)}
    return Alarms(len(values.union(raised)), true, len(raised) - true)


def _events(runner: Runner, task: Task, outline: Outline) -> dict[_Place, list[Event]]:
    places: dict[_Place, list[Event]] = {}
    for step, events in record(runner, task, outline)[1].seen.items():
        if step.test:
            for event in events:
                places.setdefault((step, event.rows), []).append(event)
    return places


def _contradicts(event: Event) -> bool:
    """Whether the code contradicts the test. A test's own error, such as a typo, does not."""
    return bool(event.value or event.error or event.crashed) or event.problem == "takes too long"


def _any_passed(events: list[Event]) -> bool:
    return any(event.passed for event in events)

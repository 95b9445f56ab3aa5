import textwrap
from typing import NamedTuple

import pytest

from suitesmith.grade.grading import ground, measure
from suitesmith.grade.searching import search
from suitesmith.mutants import mutate
from suitesmith.records.grade import Grade
from suitesmith.records.task import Task


class Searched(NamedTuple):
    task: Task
    grade: Grade

    @property
    def suite(self):
        return self.grade.suite

    @property
    def skipped(self):
        return " ".join(c.after for c in self.grade.changes if c.kind == "unsearched")


@pytest.fixture
def searched(runner):
    """Search `f` in some source, and grade the suite under the study's mutants."""

    def run(source, reply="", function="f", effort=8000, **options):
        task = Task(id="task", source=textwrap.dedent(source), function=function)
        repaired = ground(runner, task, textwrap.dedent(reply), "repair")
        grounded = search(runner, task, repaired, effort=effort, **options)
        return Searched(task, measure(runner, task, grounded, mutate(task.source, "study")))

    return run

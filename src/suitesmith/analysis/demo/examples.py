"""Bundled example functions and a real model's replies, for when the demo has no run to show."""

from pathlib import Path

import msgspec

from suitesmith.analysis.results import LEVELS, ArmAttempt, Subject
from suitesmith.grade.grading import ground, measure
from suitesmith.mutants import mutate
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task
from suitesmith.runner import Runner

PATH = Path(__file__).with_name("examples.json")
"""The recorded examples, which benchmarks/record_demo.py writes."""


class Recording(msgspec.Struct, frozen=True):
    model: str
    revision: str | None
    tasks: list[Task]
    replies: dict[str, dict[str, Reply]]
    """By task id, then by arm."""


def read_recording() -> Recording:
    return msgspec.json.decode(PATH.read_bytes(), type=Recording)


def grade_example(runner: Runner, task: Task, replies: dict[str, Reply]) -> Subject:
    """Grade the recorded replies now, so that the demo always shows the current harness."""
    mutants = mutate(task.source, "study")
    attempts = {}
    for arm, reply in replies.items():
        suites = {level: ground(runner, task, reply.reply, level) for level in LEVELS}
        grades = {level: measure(runner, task, suite, mutants) for level, suite in suites.items()}
        attempts[arm] = ArmAttempt(reply=reply, grades=grades)
    return Subject(task=task, mutants=mutants, attempts=attempts)

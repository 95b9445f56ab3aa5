"""Grading replies for training and for choosing among checkpoints."""

from collections.abc import Sequence

from suitesmith.grade.call_limit import MAX_CALLS
from suitesmith.grade.grading import ground, measure
from suitesmith.mutants import Catalogue, mutate
from suitesmith.records.grade import Grade, Level
from suitesmith.records.mutant import Mutant
from suitesmith.records.task import Task
from suitesmith.runner import Runner


def training_mutants(task: Task, catalogue: Catalogue) -> list[Mutant]:
    """The task's mutants, without the `study` catalogue's arithmetic ones.

    Arithmetic mutants are held out of training, to reveal overfitting to the other operators.
    """
    mutants = mutate(task.source, catalogue)
    return [m for m in mutants if catalogue != "study" or m.category != "arith"]


def grade_replies(
    runner: Runner,
    item: tuple[Task, Sequence[str]],
    *,
    level: Level,
    catalogue: Catalogue,
    max_calls: int | None = MAX_CALLS,
) -> list[Grade]:
    """Grade several replies to one task. Only a suite's first `max_calls` calls earn kills."""
    task, replies = item
    mutants = training_mutants(task, catalogue)
    grades = {
        reply: measure(
            runner, task, ground(runner, task, reply, level), mutants, max_calls=max_calls
        )
        for reply in dict.fromkeys(replies)
    }
    return [grades[reply] for reply in replies]

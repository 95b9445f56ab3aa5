"""Rows name their repository by a key that is the same on every machine."""

from collections.abc import Iterable
from typing import TypeVar, cast

from suitesmith.pipeline.stage import Stage
from suitesmith.records.task import Task

Row = TypeVar("Row", bound=Task)


def runnable(stage: Stage, tasks: Iterable[Row]) -> Iterable[Row]:
    """`tasks`, each pointing at its repository's environment here, which is built if need be."""
    for synthesis in stage.settings.synthesis.values():
        from suitesmith.synthesis.environments import localize

        tasks = cast(Iterable[Row], localize(tasks, synthesis, sandbox=stage.settings.sandbox))
    return tasks

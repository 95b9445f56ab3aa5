"""Mapping a row's machine-independent repository key to its environment on this machine."""

from collections.abc import Iterable
from typing import TypeVar, cast

from suitesmith.pipeline.stage import Stage
from suitesmith.records.task import Task
from suitesmith.synthesis.settings import Git, SynthesisSettings

Row = TypeVar("Row", bound=Task)


def runnable(stage: Stage, tasks: Iterable[Row]) -> Iterable[Row]:
    """Point each task at its repository's environment on this machine, building it if needed."""
    sources: list[SynthesisSettings] = [*stage.settings.synthesis.values()]
    if (table := stage.settings.pool.frozen) and table.names_repositories:
        tasks = list(tasks)
        repositories = dict.fromkeys(repository_of(task) for task in tasks if task.project)
        sources.append(SynthesisSettings(repositories=tuple(repositories)))
    for source in sources:
        from suitesmith.synthesis.environments import localize

        tasks = cast(Iterable[Row], localize(tasks, source, sandbox=stage.settings.sandbox))
    return tasks


def repository_of(task: Task) -> Git:
    """Parse `task.origin`, which is `URL@REVISION` in a frozen pool that names repositories."""
    url, _, revision = task.origin.rpartition("@")
    return Git(url, revision)

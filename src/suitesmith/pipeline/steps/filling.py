"""The `oracle_fill` step."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from suitesmith.dependencies import code_key
from suitesmith.grade.grading import ground
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Harness
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.caching import cached_each
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.grade import Grounded, Level
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task
from suitesmith.runner import Runner


def make_suites(stage: Stage, harness: Harness, *, tasks: Path, replies: Path, out: Path) -> None:
    pool = {task.id: task for task in runnable(stage, read_rows(tasks, Task))}
    for seed, folder in layout.seed_folders(replies).items():
        items = [(pool[row.id], row.reply) for row in read_rows(folder / "replies.jsonl", Reply)]
        write_rows(layout.seed_folder(out, seed) / "suites.jsonl", _suites(stage, harness, items))
    stage.record(seeds=(harness.seed,))


def _suites(stage: Stage, harness: Harness, items: list[tuple[Task, str]]) -> Iterator[Grounded]:
    for level in harness.levels:
        searching = ["suitesmith.grade.searching"] if level == "search" else []
        context = code_key(ground.__module__, *searching), level, harness.seed
        job = partial(_ground, level, harness.seed)
        yield from cached_each(stage, job, items, Grounded, context, label=level)


def _ground(level: Level, seed: int, runner: Runner, item: tuple[Task, str]) -> Grounded:
    return ground(runner, *item, level, seed=seed)

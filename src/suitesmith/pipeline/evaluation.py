"""Running the harness over a split. Results are cached by content, so none is paid for twice."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.grade.assessment import file_measures
from suitesmith.grade.grading import ground, measure
from suitesmith.pipeline.stage import Stage
from suitesmith.progress import track
from suitesmith.records.grade import Grade, Grounded, Level
from suitesmith.records.jsonl import read_rows
from suitesmith.records.measures import Measures
from suitesmith.records.mutant import Mutant, TaskMutants
from suitesmith.records.task import Task
from suitesmith.runner import Runner

Item = TypeVar("Item")
Result = TypeVar("Result")


def read_mutants(path: Path) -> dict[str, list[Mutant]]:
    return {row.id: row.mutants for row in read_rows(path, TaskMutants)}


def ground_all(
    stage: Stage, replies: Sequence[tuple[Task, str]], level: Level
) -> Iterator[Grounded]:
    seed = stage.settings.harness.seed
    job = partial(_ground, level, seed)
    context = (
        code_key(ground.__module__, *["suitesmith.grade.searching"] * (level == "search")),
        level,
        seed,
    )
    return _cached_each(stage, job, replies, Grounded, context, label=level)


def measure_all(
    stage: Stage, suites: Sequence[tuple[Task, Grounded, list[Mutant]]], label: str
) -> Iterator[Grade]:
    return _cached_each(stage, _measure, suites, Grade, code_key(measure.__module__), label=label)


def measure_files(
    stage: Stage, replies: Sequence[tuple[Task, str, list[Mutant]]]
) -> Iterator[Measures]:
    context = code_key(file_measures.__module__), version("coverage")
    return _cached_each(stage, _measure_file, replies, Measures, context, label="files")


def _cached_each(
    stage: Stage,
    job: Callable[[Runner, Item], Result],
    items: Sequence[Item],
    kind: type[Result],
    context: object,
    *,
    label: str,
) -> Iterator[Result]:
    """`job` on each item, in order. `context` is all else that its result depends on."""
    shared = content_key(context, stage.settings.sandbox, sys.version, version("pytest"))
    keys = [content_key(shared, item) for item in items]
    with closing(Cache(kind.__name__.lower(), kind)) as cache:
        missing = {key: item for key, item in zip(keys, items, strict=True) if not cache.get(key)}
        if missing:
            results = track(stage.each(job, missing.values()), label, total=len(missing))
            for key, result in zip(missing, results, strict=True):
                cache.put(key, result)
        yield from filter(None, map(cache.get, keys))


def _ground(level: Level, seed: int, runner: Runner, item: tuple[Task, str]) -> Grounded:
    return ground(runner, *item, level, seed=seed)


def _measure(runner: Runner, item: tuple[Task, Grounded, list[Mutant]]) -> Grade:
    return measure(runner, *item)


def _measure_file(runner: Runner, item: tuple[Task, str, list[Mutant]]) -> Measures:
    return file_measures(runner, *item)

"""The `score` step: running each suite against the mutants."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from suitesmith.corpus.completions import measure_completions
from suitesmith.corpus.pool.frozen import benchmark_lines
from suitesmith.dependencies import code_key
from suitesmith.grade.alarms import alarms
from suitesmith.grade.assessment import file_measures
from suitesmith.grade.caching import cached_each
from suitesmith.grade.grading import measure
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Measured
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.grade import Grade, Grounded
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.measures import Measures
from suitesmith.records.mutant import Mutant, TaskMutants
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task
from suitesmith.runner import Runner


def score_suites(
    stage: Stage,
    measures: Measured | None,
    *,
    tasks: Path,
    mutants: Path,
    replies: Path,
    suites: Path,
    out: Path,
) -> None:
    """Write grades for each file in `mutants`, and measures.jsonl if `measures` is set."""
    pool = {task.id: task for task in runnable(stage, read_rows(tasks, Task))}
    cached = partial(cached_each, stage.each, stage.settings.sandbox)
    for seed, folder in layout.seed_folders(suites).items():
        results = layout.seed_folder(out, seed)
        if grounded := list(read_rows(folder / "suites.jsonl", Grounded)):
            for path in sorted(mutants.glob("*.jsonl")):
                by_id = _read_mutants(path)
                items = [(pool[suite.id], suite, by_id[suite.id]) for suite in grounded]
                coverage = stage.settings.harness.coverage if path.stem == "grades" else None
                job, context = partial(_grade, coverage), (code_key(__name__), coverage)
                grades = cached(job, items, Grade, context, label=path.stem)
                write_rows(results / path.name, grades)
        if measures:
            rows = read_rows(layout.seed_folder(replies, seed) / "replies.jsonl", Reply)
            answered = [(pool[row.id], row) for row in rows]
            write_rows(results / "measures.jsonl", _measures(stage, measures, answered, mutants))


def _read_mutants(path: Path) -> dict[str, list[Mutant]]:
    return {row.id: row.mutants for row in read_rows(path, TaskMutants)}


def _measures(
    stage: Stage, kind: Measured, replies: list[tuple[Task, Reply]], mutants: Path
) -> Iterable[Measures]:
    texts = [(task, row.reply) for task, row in replies]
    if kind == "completions":
        return measure_completions(texts, stage.settings.vacuity.rule)
    cached = partial(cached_each, stage.each, stage.settings.sandbox)
    if kind == "alarms":
        return cached(_alarms, texts, Measures, code_key(__name__), label=kind)
    by_id = _read_mutants(mutants / "grades.jsonl")
    items = [(task, row.reply, by_id[task.id]) for task, row in replies]
    return cached(_measure_file, items, Measures, code_key(__name__), label="files")


def _grade(
    coverage: str | None, runner: Runner, item: tuple[Task, Grounded, list[Mutant]]
) -> Grade:
    lines = benchmark_lines(item[0]) if coverage == "module" else None
    return measure(runner, *item, coverage=coverage is not None, lines=lines)


def _alarms(runner: Runner, item: tuple[Task, str]) -> Measures:
    return alarms(runner, *item)


def _measure_file(runner: Runner, item: tuple[Task, str, list[Mutant]]) -> Measures:
    return file_measures(runner, *item)

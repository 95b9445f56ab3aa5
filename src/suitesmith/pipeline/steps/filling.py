"""The `oracle_fill` step: turning each reply into a suite, at each level of the harness."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from suitesmith.dependencies import code_key
from suitesmith.grade.caching import cached_each
from suitesmith.grade.grading import ground
from suitesmith.grade.repair.extraction import extract_code
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import ArmSettings, Harness
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.grade import Grounded, Level
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.suites.blind import padded
from suitesmith.suites.calls import calls_in, suite_of
from suitesmith.suites.fences import fenced
from suitesmith.suites.preamble import with_imports
from suitesmith.suites.script import Script


def make_suites(
    stage: Stage, harness: Harness, arm: ArmSettings, *, tasks: Path, replies: Path, out: Path
) -> None:
    pool = {task.id: task for task in runnable(stage, read_rows(tasks, Task))}
    imports = stage.settings.pool.imports
    for seed, folder in layout.seed_folders(replies).items():
        items = [(pool[row.id], row.reply) for row in read_rows(folder / "replies.jsonl", Reply)]
        items = [
            (task, apply_benchmark_rules(task, reply, imports, arm.max_tests))
            for (task, _), reply in zip(items, _with_control(stage, arm, items), strict=True)
        ]
        suites = (suite for level in harness.levels for suite in _suites(stage, arm, level, items))
        write_rows(layout.seed_folder(out, seed) / "suites.jsonl", suites)
    stage.record(seeds=(harness.seed,))


def apply_benchmark_rules(
    task: Task, reply: str, imports: Sequence[str], max_tests: int | None
) -> str:
    """Keep the first `max_tests` tests of `reply`, and add `imports`."""
    if not (imports or max_tests) or not (code := extract_code(reply)).text:
        return reply
    script = Script(code.text)
    if max_tests:
        for test in list(script.tests.values())[max_tests:]:
            script.remove(test)
    own = [f"from {task.module} import {task.function}"] if imports and task.function else []
    text = with_imports(script.edited(), [*imports, *own])
    return f"```python\n{text}" + ("" if code.truncated else "```\n")


def _with_control(stage: Stage, arm: ArmSettings, items: list[tuple[Task, str]]) -> list[str]:
    """The replies, with the blind calls or searched cases that `arm.add` asks for."""
    if arm.add == "search":
        return [fenced(found.suite) for found in _suites(stage, arm, "search", items)]
    if arm.add == "blind":
        return [
            fenced(suite_of(task, padded(task, calls_in(extract_code(reply).text))))
            for task, reply in items
        ]
    return [reply for _, reply in items]


def _suites(
    stage: Stage, arm: ArmSettings, level: Level, items: list[tuple[Task, str]]
) -> Iterable[Grounded]:
    searching = ["suitesmith.grade.searching"] if level == "search" else []
    options = level, stage.settings.harness.seed, arm.max_tests
    context = code_key(ground.__module__, *searching), options
    job, sandbox = partial(_ground, *options), stage.settings.sandbox
    return cached_each(stage.each, sandbox, job, items, Grounded, context, label=level)


def _ground(
    level: Level, seed: int, max_tests: int | None, runner: Runner, item: tuple[Task, str]
) -> Grounded:
    return ground(runner, *item, level, seed=seed, max_cases=max_tests)

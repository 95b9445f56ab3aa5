"""Run an arm's suites against the mutants, and take the profile's other measures."""

from collections.abc import Iterable
from pathlib import Path

from suitesmith.corpus.completions import measure_completion
from suitesmith.pipeline import layout
from suitesmith.pipeline.evaluation import measure_all, measure_files, read_mutants
from suitesmith.pipeline.projects import runnable
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.grade import Grounded
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.measures import Measures
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    tasks = {task.id: task for task in runnable(stage, read_rows(layout.TEST, Task))}
    for seed, folder in layout.seed_folders(layout.SUITES / stage.key).items():
        out = layout.seed_folder(stage.out(layout.RESULTS / stage.key), seed)
        if suites := list(read_rows(folder / "suites.jsonl", Grounded)):
            for path in sorted(layout.MUTANTS.glob("*.jsonl")):
                mutants = read_mutants(path)
                items = [(tasks[suite.id], suite, mutants[suite.id]) for suite in suites]
                write_rows(out / path.name, measure_all(stage, items, path.stem))
        if stage.settings.measures:
            replies = layout.seed_folder(layout.REPLIES / stage.key, seed) / "replies.jsonl"
            write_rows(out / "measures.jsonl", measures(stage, tasks, replies))


def measures(stage: Stage, tasks: dict[str, Task], path: Path) -> Iterable[Measures]:
    replies = [(tasks[row.id], row.reply) for row in read_rows(path, Reply)]
    if stage.settings.measures == "completions":
        return (measure_completion(*each, stage.settings.vacuity.rule) for each in replies)
    mutants = read_mutants(layout.MUTANTS / "grades.jsonl")
    return measure_files(stage, [(task, reply, mutants[task.id]) for task, reply in replies])


if __name__ == "__main__":
    run(main)

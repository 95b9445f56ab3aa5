"""Turn an arm's replies into suites, at each level of the harness."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.evaluation import ground_all
from suitesmith.pipeline.projects import runnable
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    harness, out = stage.settings.harness, stage.out(layout.SUITES / stage.key)
    tasks = {task.id: task for task in runnable(stage, read_rows(layout.TEST, Task))}
    for seed, folder in layout.seed_folders(layout.REPLIES / stage.key).items():
        replies = [(tasks[row.id], row.reply) for row in read_rows(folder / "replies.jsonl", Reply)]
        suites = (suite for level in harness.levels for suite in ground_all(stage, replies, level))
        write_rows(layout.seed_folder(out, seed) / "suites.jsonl", suites)
    stage.record(seeds=(harness.seed,))


if __name__ == "__main__":
    run(main)

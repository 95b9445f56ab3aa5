"""Gather the held-out pool, and split it into dev and test."""

from suitesmith.corpus.pool import harvest
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.POOL)
    files = [
        task
        for name in settings.synthesis
        for task in read_rows(layout.SYNTHESIS / name / "held_out.jsonl", Task)
    ]
    funnel = harvest(out, settings.pool, files=files, each=stage.each)
    stage.record_funnel(funnel, out / "test.jsonl")
    stage.record(seeds=(settings.pool.seed,))


if __name__ == "__main__":
    run(main)

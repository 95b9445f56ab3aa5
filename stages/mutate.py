"""List the mutants of every task in the test split."""

from suitesmith.mutants import Catalogue, mutate
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.progress import track
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.mutant import TaskMutants
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    settings, out = stage.settings.mutants, stage.out(layout.MUTANTS)
    tasks = list(read_rows(layout.TEST, Task))
    check: Catalogue | None = "cosmic-ray" if settings.cosmic_ray else None
    for name, catalogue in ("grades", settings.catalogue), ("cosmic-ray", check):
        if catalogue:
            rows = (
                TaskMutants(task.id, mutate(task.source, catalogue))
                for task in track(tasks, catalogue, total=len(tasks))
            )
            write_rows(out / f"{name}.jsonl", rows)


if __name__ == "__main__":
    run(main)

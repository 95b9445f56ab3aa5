"""The `mutate` step."""

from pathlib import Path

from suitesmith.mutants import Catalogue, mutate
from suitesmith.pipeline.settings import Mutants
from suitesmith.progress import track
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.mutant import TaskMutants
from suitesmith.records.task import Task


def list_mutants(mutants: Mutants, *, tasks: Path, out: Path) -> None:
    """Write a file for each set of mutants. `score` names its results after these files."""
    pool = list(read_rows(tasks, Task))
    check: Catalogue | None = "cosmic-ray" if mutants.cosmic_ray else None
    for name, catalogue in ("grades", mutants.catalogue), ("cosmic-ray", check):
        if catalogue:
            rows = (
                TaskMutants(task.id, mutate(task.source, catalogue))
                for task in track(pool, catalogue, total=len(pool))
            )
            write_rows(out / f"{name}.jsonl", rows)

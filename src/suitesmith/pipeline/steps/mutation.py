"""The `mutate` step: listing each task's mutants."""

from pathlib import Path

from suitesmith.mutants import Catalogue, mutate
from suitesmith.mutants.text import common_prefix_length
from suitesmith.pipeline.settings import Mutants
from suitesmith.progress import track
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.mutant import Mutant, TaskMutants
from suitesmith.records.task import Task


def list_mutants(mutants: Mutants, *, tasks: Path, out: Path) -> None:
    """Write a file for each set of mutants. The `score` stage names its results after them."""
    pool = list(read_rows(tasks, Task))
    cosmic_ray: Catalogue | None = "cosmic-ray" if mutants.cosmic_ray else None
    for name, catalogue in ("grades", mutants.catalogue), ("cosmic-ray", cosmic_ray):
        if catalogue:
            rows = (
                TaskMutants(task.id, mutate(task.source, catalogue))
                for task in track(pool, catalogue, total=len(pool))
            )
            write_rows(out / f"{name}.jsonl", rows)
    if mutants.catalogue is None:  # Suites are still graded, for their validity and coverage.
        write_rows(out / "grades.jsonl", (TaskMutants(task.id, []) for task in pool))
    if any(task.buggy_source for task in pool):
        write_rows(out / "bugs.jsonl", (TaskMutants(task.id, known_bug(task)) for task in pool))


def known_bug(task: Task) -> list[Mutant]:
    """The task's buggy version as a mutant, if it has one."""
    source, buggy = task.source, task.buggy_source
    if buggy in ("", source):
        return []
    start = common_prefix_length(source, buggy)
    suffix = common_prefix_length(source[start:][::-1], buggy[start:][::-1])
    line = source.count("\n", 0, start) + 1
    return [
        Mutant("bug", "bug", line, start, len(source) - suffix, buggy[start : len(buggy) - suffix])
    ]

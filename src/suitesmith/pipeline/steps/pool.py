"""The `harvest` step."""

from collections.abc import Iterable
from pathlib import Path

from suitesmith.corpus.pool import PoolSettings, harvest
from suitesmith.pipeline.stage import Stage
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def harvest_pool(
    stage: Stage, pool: PoolSettings, *, synthesized: Iterable[Path], out: Path
) -> None:
    """`synthesized` are the folders of `synthesize`, whose held-out files are candidates too."""
    files = [task for folder in synthesized for task in read_rows(folder / "held_out.jsonl", Task)]
    stage.record_funnel(harvest(out, pool, files=files, each=stage.each), out / "test.jsonl")
    stage.record(seeds=(pool.seed,))

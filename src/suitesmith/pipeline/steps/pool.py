"""The `harvest` step: building the held-out pool."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from suitesmith.corpus.pool import PoolSettings, harvest
from suitesmith.errors import Reject
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import repository_of
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.environments import portable, prepare
from suitesmith.synthesis.fetching import Unusable


def harvest_pool(
    stage: Stage, pool: PoolSettings, *, synthesized: Iterable[Path], out: Path
) -> None:
    """Build the pool. The held-out files in the `synthesized` folders are candidates too."""
    settings = stage.settings
    files = [task for folder in synthesized for task in read_rows(folder / "held_out.jsonl", Task)]
    funnel = harvest(
        out,
        pool,
        files=files,
        each=stage.each,
        other_layers=settings.stage_c.overlap,
        place=partial(_in_repository, settings.sandbox),
    )
    stage.record_funnel(funnel, out / "test.jsonl")
    stage.record(seeds=(pool.seed,))


def _in_repository(sandbox: Sandbox, task: Task) -> Task:
    """Build the environment of the task's repository, and give the task its project and module."""
    try:
        project = prepare(repository_of(task), sandbox)
    except Unusable as error:
        raise Reject(str(error)) from None
    path, root = PurePosixPath(task.path), project.import_roots[0]
    if not Path(project.root, path).is_file() or not path.is_relative_to(root):
        raise Reject(f"its repository has no module {path}")
    parts = path.relative_to(root).with_suffix("").parts
    module = ".".join(part for part in parts if part != "__init__")
    return portable(replace(task, module=module, project=project))

"""The `select_checkpoint` step: choosing each adapter's best checkpoint."""

from pathlib import Path

from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.records import CheckpointSelection
from suitesmith.lm.training.select import select_by_loss, select_checkpoint
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Select
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def choose_checkpoints(
    stage: Stage,
    select: Select,
    *,
    checkpoints: Path,
    dev: Path,
    out: Path,
    metrics: Path,
    plots: Path,
) -> None:
    runs, figures = layout.seed_folders(checkpoints), {}
    for seed, run in runs.items():
        chosen = _choose(stage, select, run, dev, layout.seed_folder(out, seed))
        write_json(plots / f"seed-{seed}.json", chosen.curve)
        figures[f"seed-{seed}"] = {
            "step": chosen.step,
            "best": round(chosen.best, 4),
            "base": round(chosen.base, 4),
            "base_won": chosen.base_won,
        }
    write_json(metrics, figures)
    base = read_weights(layout.BASE)
    stage.record(model=base.model, revision=base.revision, seeds=tuple(runs))


def _choose(stage: Stage, select: Select, run: Path, dev: Path, out: Path) -> CheckpointSelection:
    settings = stage.settings
    prompt = load_prompt(layout.prompt(settings.prompt_of(stage.key)), prefill=settings.prefill)
    if select.by == "loss":
        rows = read_rows(Path(settings.adapters[stage.key].rows), Example)
        limit = select.max_tokens
        return select_by_loss(run, rows, prompt, settings.backend, out, max_tokens=limit)
    return select_checkpoint(
        run,
        list(runnable(stage, read_rows(dev, Task))),
        prompt,
        settings.backend,
        settings.decoding,
        out,
        stage.each,
        level=select.level,
        max_calls=select.max_calls,
    )

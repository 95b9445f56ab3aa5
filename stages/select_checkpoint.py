"""Choose each seed's best checkpoint, without a look at the test split."""

from pathlib import Path

from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.records import Selection
from suitesmith.lm.training.select import select_by_loss, select_checkpoint
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.projects import runnable
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    out = stage.out(layout.ADAPTERS / stage.key)
    plots = stage.out(layout.PLOTS / "dev" / stage.key)
    runs = layout.seed_folders(layout.CHECKPOINTS / stage.key)
    figures = {}
    for seed, checkpoints in runs.items():
        chosen = choose(stage, checkpoints, layout.seed_folder(out, seed))
        write_json(plots / f"seed-{seed}.json", chosen.curve)
        figures[f"seed-{seed}"] = {
            "step": chosen.step,
            "best": round(chosen.best, 4),
            "base": round(chosen.base, 4),
            "base_won": chosen.base_won,
        }
    write_json(stage.out(layout.SELECTIONS / f"{stage.key}.json"), figures)
    base = read_weights(layout.BASE)
    stage.record(model=base.model, revision=base.revision, seeds=tuple(runs))


def choose(stage: Stage, checkpoints: Path, out: Path) -> Selection:
    settings = stage.settings
    prompt = load_prompt(layout.prompt(settings.prompt), prefill=settings.prefill)
    if settings.select.by == "loss":
        rows = read_rows(Path(settings.adapters[stage.key].rows), Example)
        limit = settings.select.max_tokens
        return select_by_loss(checkpoints, rows, prompt, settings.backend, out, max_tokens=limit)
    return select_checkpoint(
        checkpoints,
        list(runnable(stage, read_rows(layout.DEV, Task))),
        prompt,
        settings.backend,
        settings.decoding,
        out,
        stage.each,
        level=settings.select.level,
    )


if __name__ == "__main__":
    run(main)

"""The `train_lora` step: training an adapter, once for each seed."""

from collections import Counter
from pathlib import Path

from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.records import Target
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Train
from suitesmith.pipeline.stage import Stage
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows


def train_adapter(
    stage: Stage, training: Train, *, base: Path, targets: Path, out: Path, plots: Path
) -> None:
    settings, weights = stage.settings, read_weights(base)
    rows = list(read_rows(targets / "targets.jsonl", Target))
    for seed in training.seeds:
        trained = train(
            rows,
            weights,
            load_prompt(layout.prompt(settings.prompt_of(stage.key)), prefill=settings.prefill),
            training.with_seed(seed),
            settings.backend,
            settings.decoding,
            layout.seed_folder(out, seed),
            sandbox=settings.sandbox,
        )
        write_json(plots / f"seed-{seed}.json", trained.curve)
    stage.record(
        model=weights.model,
        revision=weights.revision,
        seeds=training.seeds,
        licences=dict(Counter(row.licence for row in rows)),
        notes={key: getattr(trained, key) for key in ("examples", "too_long", "steps", "tokens")},
    )

"""The `measure_loss` step: an arm's loss on the validation rows."""

from pathlib import Path

from suitesmith.lm.loss import validation_loss
from suitesmith.lm.prompts import load_prompt
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import ArmSettings
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.arms import arm_weights
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows


def measure_loss(stage: Stage, arm: ArmSettings, *, rows: Path, out: Path) -> None:
    settings = stage.settings
    prompt = load_prompt(layout.prompt(arm.prompt), prefill=settings.prefill)
    losses = {}
    for seed, weights in arm_weights(Path(arm.weights)).items():
        losses[seed] = validation_loss(
            read_rows(rows, Example),
            weights,
            prompt,
            arm.backend or settings.backend,
            max_tokens=settings.select.max_tokens,
        )
        stage.record(model=weights.model, revision=weights.revision, seeds=tuple(losses))
    write_json(out, losses)

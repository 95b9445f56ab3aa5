"""Measure an arm's loss on the validation split, which no filter has touched."""

from pathlib import Path

from suitesmith.lm.loss import validation_loss
from suitesmith.lm.prompts import load_prompt
from suitesmith.pipeline import layout
from suitesmith.pipeline.arms import arm_weights
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows


def main(stage: Stage) -> None:
    settings, arm = stage.settings, stage.settings.losses[stage.key]
    prompt = load_prompt(layout.prompt(arm.prompt), prefill=settings.prefill)
    losses = {}
    for seed, weights in arm_weights(Path(arm.weights)).items():
        losses[seed] = validation_loss(
            read_rows(layout.rows("corpus"), Example),
            weights,
            prompt,
            arm.backend or settings.backend,
            max_tokens=settings.select.max_tokens,
        )
        stage.record(model=weights.model, revision=weights.revision, seeds=tuple(losses))
    write_json(stage.out(layout.RESULTS / f"{stage.key}.loss.json"), losses)


if __name__ == "__main__":
    run(main)

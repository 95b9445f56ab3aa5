"""The `pin_model` step: recording a model's exact revision."""

from pathlib import Path

from suitesmith.lm.weights import pin
from suitesmith.pipeline.settings import ModelSettings
from suitesmith.pipeline.stage import Stage
from suitesmith.records.files import write_json


def pin_model(stage: Stage, model: ModelSettings | None, *, out: Path) -> None:
    weights = None
    if model:
        weights = pin(
            model.name, revision=model.revision, adapter=model.adapter, served=model.served
        )
        stage.record(model=weights.model, revision=weights.revision)
    write_json(out, weights)

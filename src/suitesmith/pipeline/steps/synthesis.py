"""The `synthesize` step: making training rows with the self-debugging loop."""

from pathlib import Path

from suitesmith.lm.models import load_model
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline.settings import Synthesis
from suitesmith.pipeline.stage import Stage
from suitesmith.records.files import write_json
from suitesmith.synthesis.stage import synthesize


def synthesize_rows(
    stage: Stage, synthesis: Synthesis, *, teacher: Path, out: Path, metrics: Path
) -> None:
    settings, weights = stage.settings, read_weights(teacher)
    model = load_model(weights, synthesis.backend or settings.backend)
    write_json(metrics, synthesize(out, synthesis, model, stage.each, sandbox=settings.sandbox))
    stage.record(model=weights.model, revision=weights.revision)

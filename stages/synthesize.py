"""Make training rows from repositories, with a teacher that debugs its own test files."""

from suitesmith.lm.models import load_model
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.files import write_json
from suitesmith.synthesis.stage import synthesize


def main(stage: Stage) -> None:
    settings, synthesis = stage.settings, stage.settings.synthesis[stage.key]
    weights = read_weights(layout.MODELS / f"{synthesis.teacher}.json")
    summary = synthesize(
        stage.out(layout.SYNTHESIS / stage.key),
        synthesis,
        load_model(weights, synthesis.backend or settings.backend),
        stage.each,
        sandbox=settings.sandbox,
    )
    write_json(stage.out(layout.METRICS / "synthesis" / f"{stage.key}.json"), summary)
    stage.record(model=weights.model, revision=weights.revision)


if __name__ == "__main__":
    run(main)

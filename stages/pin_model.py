"""Resolve a model's name to a revision that cannot move, for arms to depend on."""

from suitesmith.lm.weights import pin
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.files import write_json


def main(stage: Stage) -> None:
    weights = None
    if model := stage.settings.models[stage.key]:
        weights = pin(
            model.name, revision=model.revision, adapter=model.adapter, served=model.served
        )
        stage.record(model=weights.model, revision=weights.revision)
    write_json(stage.out(layout.MODELS / f"{stage.key}.json"), weights)


if __name__ == "__main__":
    run(main)

"""Resolve a model's name to a revision that cannot move, for arms to depend on."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import pin_model


def main(stage: Stage) -> None:
    out = stage.out(layout.MODELS / f"{stage.key}.json")
    pin_model(stage, stage.settings.models[stage.key], out=out)


if __name__ == "__main__":
    run(main)

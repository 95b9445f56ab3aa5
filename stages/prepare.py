"""Turn curated rows into what an adapter's method trains on."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import prepare_targets


def main(stage: Stage) -> None:
    prepare_targets(
        stage,
        stage.settings.adapters[stage.key],
        stage.settings.training(stage.key),
        base=layout.BASE,
        out=stage.out(layout.TARGETS / stage.key),
    )


if __name__ == "__main__":
    run(main)

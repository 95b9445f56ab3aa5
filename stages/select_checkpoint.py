"""Choose each seed's best checkpoint, without a look at the test split."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import choose_checkpoints


def main(stage: Stage) -> None:
    choose_checkpoints(
        stage,
        stage.settings.select,
        checkpoints=layout.CHECKPOINTS / stage.key,
        dev=layout.DEV,
        out=stage.out(layout.ADAPTERS / stage.key),
        metrics=stage.out(layout.SELECTIONS / f"{stage.key}.json"),
        plots=stage.out(layout.PLOTS / "dev" / stage.key),
    )


if __name__ == "__main__":
    run(main)

"""Train an adapter, once for each seed. A stopped run resumes from the user's cache."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import train_adapter


def main(stage: Stage) -> None:
    train_adapter(
        stage,
        stage.settings.training(stage.key),
        base=layout.BASE,
        targets=layout.TARGETS / stage.key,
        out=stage.out(layout.CHECKPOINTS / stage.key),
        plots=stage.out(layout.PLOTS / "loss" / stage.key),
    )


if __name__ == "__main__":
    run(main)

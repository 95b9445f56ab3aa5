"""Measure an arm's loss on the validation split, which no filter has touched."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import measure_loss


def main(stage: Stage) -> None:
    measure_loss(
        stage,
        stage.settings.losses[stage.key],
        rows=layout.rows("corpus"),
        out=stage.out(layout.RESULTS / f"{stage.key}.loss.json"),
    )


if __name__ == "__main__":
    run(main)

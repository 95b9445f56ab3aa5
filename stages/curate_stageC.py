"""Decontaminate, de-duplicate and rank the training rows."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import select_rows


def main(stage: Stage) -> None:
    select_rows(
        stage,
        stage.settings.stage_c,
        rows=layout.rows("curate_stageB"),
        held_out=[layout.DEV, layout.TEST],
        base=layout.BASE,
        out=stage.out(layout.DATA / "curate_stageC"),
    )


if __name__ == "__main__":
    run(main)

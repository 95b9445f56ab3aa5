"""Drop or down-weight the training rows whose tests check nothing."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import filter_vacuous


def main(stage: Stage) -> None:
    out = stage.out(layout.DATA / "filter_vacuous")
    funnel = filter_vacuous(layout.rows("corpus"), out, stage.settings.vacuity)
    stage.record_funnel(funnel, out / "rows.jsonl")


if __name__ == "__main__":
    run(main)

"""Apply the filters that need to run nothing."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import check_statically


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.DATA / "curate_stageA")
    rows = layout.rows("filter_vacuous")
    funnel = check_statically(rows, out, settings.stage_a, workers=settings.workers)
    stage.record_funnel(funnel, out / "rows.jsonl")


if __name__ == "__main__":
    run(main)

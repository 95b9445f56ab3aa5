"""Keep the rows whose tests pass in the sandbox and kill a mutant."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import execute


def main(stage: Stage) -> None:
    settings, out = stage.settings.stage_b, stage.out(layout.DATA / "curate_stageB")
    funnel = execute(layout.rows("curate_stageA"), out, settings, each=stage.each)
    stage.record_funnel(funnel, out / "rows.jsonl")
    stage.record(seeds=(settings.seed,))


if __name__ == "__main__":
    run(main)

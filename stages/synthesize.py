"""Make training rows from repositories, with a teacher that debugs its own test files."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import synthesize_rows


def main(stage: Stage) -> None:
    synthesis = stage.settings.synthesis[stage.key]
    synthesize_rows(
        stage,
        synthesis,
        teacher=layout.MODELS / f"{synthesis.teacher}.json",
        out=stage.out(layout.SYNTHESIS / stage.key),
        metrics=stage.out(layout.METRICS / "synthesis" / f"{stage.key}.json"),
    )


if __name__ == "__main__":
    run(main)

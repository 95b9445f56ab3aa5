"""Test the declared contrasts between the arms."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import compare_arms


def main(stage: Stage) -> None:
    compare_arms(
        stage,
        stage.settings.stats,
        results=layout.RESULTS,
        scores=stage.out(layout.SCORES),
        stats=stage.out(layout.STATS),
        summary=stage.out(layout.SUMMARY),
        plot=stage.out(layout.PLOTS / "arms.json"),
    )


if __name__ == "__main__":
    run(main)

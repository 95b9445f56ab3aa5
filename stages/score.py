"""Run an arm's suites against the mutants, and take the profile's other measures."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import score_suites


def main(stage: Stage) -> None:
    score_suites(
        stage,
        stage.settings.measures,
        tasks=layout.TEST,
        mutants=layout.MUTANTS,
        replies=layout.REPLIES / stage.key,
        suites=layout.SUITES / stage.key,
        out=stage.out(layout.RESULTS / stage.key),
    )


if __name__ == "__main__":
    run(main)

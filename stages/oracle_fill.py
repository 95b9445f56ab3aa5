"""Turn an arm's replies into suites, at each level of the harness."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import make_suites


def main(stage: Stage) -> None:
    make_suites(
        stage,
        stage.settings.harness,
        stage.settings.arms[stage.key],
        tasks=layout.TEST,
        replies=layout.REPLIES / stage.key,
        out=stage.out(layout.SUITES / stage.key),
    )


if __name__ == "__main__":
    run(main)

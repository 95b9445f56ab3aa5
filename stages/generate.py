"""Get an arm's reply to every task in the test split."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import generate_replies


def main(stage: Stage) -> None:
    generate_replies(
        stage,
        stage.settings.arms[stage.key],
        tasks=layout.TEST,
        out=stage.out(layout.REPLIES / stage.key),
    )


if __name__ == "__main__":
    run(main)

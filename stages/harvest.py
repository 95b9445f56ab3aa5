"""Gather the held-out pool, and split it into dev and test."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import harvest_pool


def main(stage: Stage) -> None:
    harvest_pool(
        stage,
        stage.settings.pool,
        synthesized=[layout.SYNTHESIS / name for name in stage.settings.synthesis],
        out=stage.out(layout.POOL),
    )


if __name__ == "__main__":
    run(main)

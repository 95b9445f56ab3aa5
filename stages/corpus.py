"""Read the training rows from their sources."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import read_corpus


def main(stage: Stage) -> None:
    read_corpus(
        stage,
        stage.settings.corpus,
        synthesized=[layout.SYNTHESIS / name for name in stage.settings.synthesis],
        out=stage.out(layout.DATA / "corpus"),
    )


if __name__ == "__main__":
    run(main)

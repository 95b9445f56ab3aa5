"""Write the report and the cards, and print the tables."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import write_report


def main(stage: Stage) -> None:
    write_report(stage, out=stage.out(layout.REPORT), timings=stage.out(layout.TIMINGS))


if __name__ == "__main__":
    run(main)

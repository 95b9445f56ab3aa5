"""Stop if what an adapter is trained or selected on resembles the test split."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import check_leaks


def main(stage: Stage) -> None:
    out = stage.out(layout.LEAKS / f"{stage.key}.json")
    check_leaks(stage, stage.settings.adapters[stage.key], pool=layout.POOL, out=out)


if __name__ == "__main__":
    run(main)

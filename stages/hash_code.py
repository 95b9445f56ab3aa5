"""Record what library code each stage uses, so that an edit reruns those stages and no others."""

from pathlib import Path

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import hash_code


def main(stage: Stage) -> None:
    hash_code(Path("stages"), out=stage.out(layout.CODE))


if __name__ == "__main__":
    run(main)

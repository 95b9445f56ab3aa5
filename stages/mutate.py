"""List the mutants of every task in the test split."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import list_mutants


def main(stage: Stage) -> None:
    list_mutants(stage.settings.mutants, tasks=layout.TEST, out=stage.out(layout.MUTANTS))


if __name__ == "__main__":
    run(main)

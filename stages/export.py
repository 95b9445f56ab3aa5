"""Write the rows that a stage kept as Parquet splits, in the Hub's layout."""

from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.pipeline.steps import export_parquet


def main(stage: Stage) -> None:
    sizes = export_parquet(layout.rows(stage.key), stage.out(layout.DATA / "export" / stage.key))
    stage.record(notes={"rows": sizes})


if __name__ == "__main__":
    run(main)

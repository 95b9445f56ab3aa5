"""Read the training rows from their sources."""

from suitesmith.corpus.load import load_corpus
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.DATA / "corpus")
    synthesized = (
        row
        for name in settings.synthesis
        for row in read_rows(layout.SYNTHESIS / name / "rows.jsonl", Example)
    )
    stage.record_funnel(load_corpus(out, settings.corpus, extra=synthesized), out / "rows.jsonl")


if __name__ == "__main__":
    run(main)

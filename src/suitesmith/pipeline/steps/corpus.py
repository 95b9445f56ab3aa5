"""The `corpus` step: reading training rows from their sources."""

from collections.abc import Iterable
from pathlib import Path

from suitesmith.corpus.load import CorpusSettings, load_corpus
from suitesmith.pipeline.stage import Stage
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows


def read_corpus(
    stage: Stage, corpus: CorpusSettings, *, synthesized: Iterable[Path], out: Path
) -> None:
    extra = (row for folder in synthesized for row in read_rows(folder / "rows.jsonl", Example))
    stage.record_funnel(load_corpus(out, corpus, extra=extra), out / "rows.jsonl")

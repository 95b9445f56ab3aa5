"""The `curate_stageC` step: decontaminating and ranking the training rows."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from suitesmith.corpus.selection import SelectionSettings, select
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.tokens import token_counter
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def select_rows(
    stage: Stage,
    selection: SelectionSettings,
    *,
    rows: Path,
    held_out: Iterable[Path],
    base: Path,
    out: Path,
) -> None:
    settings = stage.settings

    @cache
    def counter() -> Callable[[Example], int]:
        """Make the token counter lazily, so that a run with no rows loads no tokenizer."""
        return token_counter(
            read_weights(base),
            load_prompt(layout.prompt(settings.prompt), prefill=settings.prefill),
            reasoning=settings.train.reasoning,
            thinking=settings.decoding.thinking,
        )

    pool = [task for path in held_out for task in read_rows(path, Task)]
    funnel = select(rows, out, selection, held_out=pool, count_tokens=lambda row: counter()(row))
    stage.record_funnel(funnel, out / "rows.jsonl")
    stage.record(seeds=(selection.seed,))

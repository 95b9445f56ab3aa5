"""Decontaminate, de-duplicate and rank the training rows."""

from collections.abc import Callable
from functools import cache

from suitesmith.corpus.selection import select
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.tokens import token_counter
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.DATA / "curate_stageC")

    @cache
    def counter() -> Callable[[Example], int]:
        """Made on first use, so that a profile with no training rows needs no tokenizer."""
        return token_counter(
            read_weights(layout.BASE),
            load_prompt(layout.prompt(settings.prompt), prefill=settings.prefill),
            reasoning=settings.train.reasoning,
            thinking=settings.decoding.thinking,
        )

    funnel = select(
        layout.rows("curate_stageB"),
        out,
        settings.stage_c,
        held_out=[*read_rows(layout.DEV, Task), *read_rows(layout.TEST, Task)],
        count_tokens=lambda row: counter()(row),
    )
    stage.record_funnel(funnel, out / "rows.jsonl")
    stage.record(seeds=(settings.stage_c.seed,))


if __name__ == "__main__":
    run(main)

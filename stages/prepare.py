"""Turn curated rows into what an adapter's method trains on."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from suitesmith.corpus.vacuous import filter_vacuous
from suitesmith.dependencies import code_key
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.projects import runnable
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows, write_rows

REWARD = "suitesmith.lm.training.trainers.grpo"


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.TARGETS / stage.key)
    adapter, training = settings.adapters[stage.key], settings.training(stage.key)
    weights, rows = read_weights(layout.BASE), Path(adapter.rows)
    with TemporaryDirectory() as scratch:
        if adapter.vacuity:
            filter_vacuous(rows, Path(scratch), replace(settings.vacuity, mode=adapter.vacuity))
            rows = Path(scratch, "rows.jsonl")
        examples = read_rows(rows, Example)
        targets, funnel = prepare(
            examples if training.method == "sft" else runnable(stage, examples),
            training.method,
            weights,
            load_prompt(layout.prompt(settings.prompt), prefill=settings.prefill),
            settings.backend,
            settings.decoding,
            training.sampling,
            stage.each,
            max_examples=training.max_examples,
            max_tokens=training.max_tokens,
            reasoning=training.reasoning,
        )
    write_rows(out / "targets.jsonl", targets)
    if training.method == "grpo":
        # Only this method samples and executes as it trains. Through this file, training
        # depends on the harness and on decoding for it, and for no other.
        write_json(out / "reward.json", {"code": code_key(REWARD), "decoding": settings.decoding})
    stage.record_funnel(funnel, out / "targets.jsonl")
    stage.record(model=weights.model, revision=weights.revision)


if __name__ == "__main__":
    run(main)

"""The `prepare` step: turning curated rows into an adapter's training targets."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from suitesmith.corpus.vacuous import filter_vacuous
from suitesmith.dependencies import code_key
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.training.settings import ONLINE_METHODS
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Adapter, Train
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows, write_rows


def prepare_targets(
    stage: Stage, adapter: Adapter, training: Train, *, base: Path, out: Path
) -> None:
    settings, weights, rows = stage.settings, read_weights(base), Path(adapter.rows)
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
    if training.method in ONLINE_METHODS:
        # Only these methods sample and execute as they train. Through this file, training
        # depends on the harness and on decoding for them, and for no other.
        code = code_key("suitesmith.lm.training.trainers.grpo", "suitesmith.lm.training.rounds")
        write_json(out / "reward.json", {"code": code, "decoding": settings.decoding})
    stage.record_funnel(funnel, out / "targets.jsonl")
    stage.record(model=weights.model, revision=weights.revision)

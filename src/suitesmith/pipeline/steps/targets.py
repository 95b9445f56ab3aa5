"""The `prepare` step: turning curated rows into an adapter's training targets."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from suitesmith.corpus.vacuous import filter_vacuous
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.methods import find_method
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import AdapterSettings, Train
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.projects import runnable
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows, write_rows


def prepare_targets(
    stage: Stage, adapter: AdapterSettings, training: Train, *, base: Path, out: Path
) -> None:
    settings, weights, rows = stage.settings, read_weights(base), Path(adapter.rows)
    method = find_method(training.method)
    with TemporaryDirectory() as scratch:
        if adapter.vacuity:
            filter_vacuous(rows, Path(scratch), replace(settings.vacuity, mode=adapter.vacuity))
            rows = Path(scratch, "rows.jsonl")
        examples = read_rows(rows, Example)
        targets, funnel = prepare(
            runnable(stage, examples) if method.executes else examples,
            training.method,
            weights,
            load_prompt(layout.prompt(settings.prompt_of(stage.key)), prefill=settings.prefill),
            settings.backend,
            settings.decoding,
            training.sampling,
            stage.each,
            max_examples=training.max_examples,
            max_tokens=training.max_tokens,
            reasoning=training.reasoning,
        )
    write_rows(out / "targets.jsonl", targets)
    # Training depends on method.json, so it reruns only when this method's code changes. The
    # harness and decoding are included only if the method uses them as it trains.
    online = method.online or method.has_own_trainer
    code = method.code_key(training.reward, with_imports=online)
    decoding = settings.decoding if online else None
    write_json(out / "method.json", {"code": code, "decoding": decoding})
    stage.record_funnel(funnel, out / "targets.jsonl")
    stage.record(model=weights.model, revision=weights.revision)

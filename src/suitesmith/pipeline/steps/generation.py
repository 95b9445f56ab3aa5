"""The `generate` step: getting each arm's replies to the test split."""

from pathlib import Path

from msgspec.structs import replace

from suitesmith.errors import InputError
from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import load_prompt
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import ArmSettings
from suitesmith.pipeline.stage import Stage
from suitesmith.pipeline.steps.arms import arm_weights, recorded_replies
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


def generate_replies(stage: Stage, arm: ArmSettings, *, tasks: Path, out: Path) -> None:
    settings, pool = stage.settings, list(read_rows(tasks, Task))
    if settings.measures == "alarms":
        if correct := [task.id for task in pool if not task.buggy_source]:
            raise InputError(f"`measures: alarms` needs a `buggy_source`, which {correct[0]} lacks")
        pool = [replace(task, source=task.buggy_source) for task in pool]
    if arm.weights.lower().endswith(".jsonl"):
        replies = recorded_replies(Path(arm.weights), pool)
        write_rows(layout.seed_folder(out, 0) / "replies.jsonl", replies)
        return
    models = arm_weights(Path(arm.weights))
    if not models:
        empty = [Reply(id=task.id, reply="") for task in pool]
        write_rows(layout.seed_folder(out, 0) / "replies.jsonl", empty)
        return
    prompt = load_prompt(layout.prompt(arm.prompt), prefill=settings.prefill)
    decoding, seconds, left_out = settings.decoding_of(stage.key), 0.0, set[str]()
    for seed, weights in models.items():
        model = load_model(weights, arm.backend or settings.backend)
        generated = generate(pool, model, prompt, decoding, seed=seed)
        write_rows(layout.seed_folder(out, seed) / "replies.jsonl", generated.replies)
        seconds += generated.seconds
        left_out.update(generated.left_out)
    stage.record(
        model=weights.model,
        revision=weights.revision,
        seeds=tuple(models),
        timings={"seconds_per_suite": seconds / len(pool) / len(models) / decoding.samples},
        notes={"sampling_settings_left_out": sorted(left_out)} if left_out else {},
    )

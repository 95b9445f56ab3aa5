"""Get an arm's reply to every task in the test split."""

from pathlib import Path

from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import load_prompt
from suitesmith.pipeline import layout
from suitesmith.pipeline.arms import arm_weights, recorded_replies
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.jsonl import read_rows, write_rows
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task


def main(stage: Stage) -> None:
    settings, out = stage.settings, stage.out(layout.REPLIES / stage.key)
    arm, tasks = settings.arms[stage.key], list(read_rows(layout.TEST, Task))
    if arm.weights.lower().endswith(".jsonl"):
        replies = recorded_replies(Path(arm.weights), tasks)
        write_rows(layout.seed_folder(out, 0) / "replies.jsonl", replies)
        return
    models = arm_weights(Path(arm.weights))
    if not models:
        silence = [Reply(id=task.id, reply="") for task in tasks]
        write_rows(layout.seed_folder(out, 0) / "replies.jsonl", silence)
        return
    prompt = load_prompt(layout.prompt(arm.prompt), prefill=settings.prefill)
    seconds = 0.0
    for seed, weights in models.items():
        model = load_model(weights, arm.backend or settings.backend)
        generated = generate(tasks, model, prompt, settings.decoding, seed=seed)
        write_rows(layout.seed_folder(out, seed) / "replies.jsonl", generated.replies)
        seconds += generated.seconds
    stage.record(
        model=weights.model,
        revision=weights.revision,
        seeds=tuple(models),
        timings={"seconds_per_suite": seconds / len(tasks) / len(models)},
    )


if __name__ == "__main__":
    run(main)

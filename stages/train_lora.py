"""Train an adapter, once for each seed. A stopped run resumes from the user's cache."""

from collections import Counter

from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.records import Target
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import read_weights
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import read_rows


def main(stage: Stage) -> None:
    settings, training = stage.settings, stage.settings.training(stage.key)
    out = stage.out(layout.CHECKPOINTS / stage.key)
    plots = stage.out(layout.PLOTS / "loss" / stage.key)
    weights = read_weights(layout.BASE)
    targets = list(read_rows(layout.TARGETS / stage.key / "targets.jsonl", Target))
    for seed in training.seeds:
        trained = train(
            targets,
            weights,
            load_prompt(layout.prompt(settings.prompt), prefill=settings.prefill),
            training.with_seed(seed),
            settings.backend,
            settings.decoding,
            layout.seed_folder(out, seed),
            sandbox=settings.sandbox,
        )
        write_json(plots / f"seed-{seed}.json", trained.curve)
    stage.record(
        model=weights.model,
        revision=weights.revision,
        seeds=training.seeds,
        licences=dict(Counter(target.licence for target in targets)),
        notes={key: getattr(trained, key) for key in ("examples", "too_long", "steps", "tokens")},
    )


if __name__ == "__main__":
    run(main)

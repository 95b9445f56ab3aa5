"""Test the declared contrasts between the arms."""

import msgspec

from suitesmith.analysis.stats import write_stats
from suitesmith.pipeline import layout
from suitesmith.pipeline.stage import Stage, run


def main(stage: Stage) -> None:
    settings = stage.settings
    figures = {}
    for arm in settings.losses:
        text = (layout.RESULTS / f"{arm}.loss.json").read_bytes()
        losses = msgspec.json.decode(text, type=dict[int, float])
        for name, seed in layout.replicates(arm).items():
            figures[name] = {"validation_loss": losses[seed]}
    write_stats(
        layout.read_run(settings.arms),
        settings.stats,
        scores=stage.out(layout.SCORES),
        stats=stage.out(layout.STATS),
        summary=stage.out(layout.SUMMARY),
        plot=stage.out(layout.PLOTS / "arms.json"),
        figures=figures,
        replicates={arm: list(layout.replicates(arm)) for arm in settings.arms},
    )
    stage.record(seeds=(settings.stats.seed,))


if __name__ == "__main__":
    run(main)

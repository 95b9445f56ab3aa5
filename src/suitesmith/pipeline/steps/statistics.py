"""The `stats` step: each arm's means, and the paired contrasts."""

from pathlib import Path

import msgspec

from suitesmith.analysis.settings import StatsSettings
from suitesmith.pipeline.runs import read_run, replicates
from suitesmith.pipeline.stage import Stage


def compare_arms(
    stage: Stage,
    declared: StatsSettings,
    *,
    results: Path,
    scores: Path,
    stats: Path,
    summary: Path,
    plot: Path,
) -> None:
    from suitesmith.analysis.stats import write_stats  # Lazy: scipy is slow to import.

    settings, figures = stage.settings, {}
    for arm in settings.losses:
        text = (results / f"{arm}.loss.json").read_bytes()
        losses = msgspec.json.decode(text, type=dict[int, float])
        for name, seed in replicates(arm).items():
            figures[name] = {"validation_loss": losses[seed]}
    write_stats(
        read_run(settings.arms, results=results),
        declared,
        scores=scores,
        stats=stats,
        summary=summary,
        plot=plot,
        figures=figures,
    )
    stage.record(seeds=(declared.seed,))

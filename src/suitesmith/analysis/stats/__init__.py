"""Computing a run's statistics, independently of how they are displayed."""

import statistics
from collections.abc import Mapping
from pathlib import Path

from suitesmith.analysis.results import Results
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.contrasts import contrasts, mean_over_seeds, primary_metric
from suitesmith.analysis.stats.habits import describe_arm
from suitesmith.analysis.stats.records import ArmStats, ScoreTable, Spread, Stats, seeds_by_arm
from suitesmith.analysis.stats.scores import score_table
from suitesmith.analysis.stats.summary import headline_figures, plot_points
from suitesmith.records.files import write_json

__all__ = ["ScoreTable", "Stats", "analyse", "score_table", "write_stats"]


def write_stats(
    results: Results,
    settings: StatsSettings,
    *,
    scores: Path,
    stats: Path,
    summary: Path,
    plot: Path,
    figures: Mapping[str, dict[str, float]] = {},
) -> Stats:
    """Analyse a run and write its `ScoreTable`, its `Stats`, and DVC's metrics and plot."""
    table = score_table(results, settings)
    found = analyse(results, table, figures=figures)
    write_json(scores, table)
    write_json(stats, found)
    write_json(summary, headline_figures(found))
    write_json(plot, plot_points(found))
    return found


def analyse(
    results: Results,
    scores: ScoreTable,
    *,
    figures: Mapping[str, dict[str, float]] = {},
) -> Stats:
    """Compute each arm's means, and the contrasts.

    `figures` has extra figures by arm, such as its validation loss. An arm is judged by the mean
    over its training seeds, not the best, so that it gains nothing from having more seeds.
    """
    settings, groups = scores.settings, seeds_by_arm(scores.arms)
    settings.check(groups)
    primary = primary_metric(scores.arms.values(), settings)

    def describe(seeds: list[str]) -> ArmStats:
        tables = [scores.arms[seed] for seed in seeds]
        means = {
            key: mean_over_seeds([t[key] for t in tables if key in t], scores.families, settings)
            for key in dict.fromkeys(key for table in tables for key in table)
        }
        extra = {
            name: statistics.fmean(figures[seed][name] for seed in seeds)
            for name in figures.get(seeds[0], {})
        }
        metrics = {key: mean for key, mean in means.items() if mean}
        return describe_arm(results, seeds, settings.level, metrics, extra)

    arms = {}
    for arm, seeds in groups.items():
        arms[arm] = describe(seeds)
        arms |= {seed: describe([seed]) for seed in seeds if seed != arm}
    seeded = {arm: [scores.arms[seed] for seed in seeds] for arm, seeds in groups.items()}
    pairs = settings.pairs(groups)
    return Stats(
        settings=settings,
        primary=primary,
        levels=results.levels,
        functions=len(scores.ids),
        families=len(set(scores.families)),
        arms=arms,
        contrasts=contrasts(seeded, pairs, scores.families, settings, no_model=scores.no_model),
        no_model=scores.no_model,
        spreads={
            name: spread
            for name, group in groups.items()
            if (spread := _spread({arm: arms[arm] for arm in group}, primary))
        },
    )


def _spread(group: dict[str, ArmStats], metric: str) -> Spread | None:
    means = [arm.metrics[metric].mean for arm in group.values() if metric in arm.metrics]
    if len(means) < 2:
        return None
    return Spread(
        arms=list(group),
        mean=statistics.fmean(means),
        deviation=statistics.stdev(means),
        lowest=min(means),
        highest=max(means),
    )

"""The statistics of a run. Nothing here depends on how they are shown."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from suitesmith.analysis.results import Results
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.contrasts import column_mean, contrasts, primary_metric
from suitesmith.analysis.stats.habits import describe_arm
from suitesmith.analysis.stats.records import Arm, Scores, Spread, Stats
from suitesmith.analysis.stats.scores import score_table
from suitesmith.analysis.stats.summary import headline_figures, plot_points
from suitesmith.records.files import write_json

__all__ = ["Scores", "Stats", "analyse", "score_table", "write_stats"]


def write_stats(
    results: Results,
    settings: StatsSettings,
    *,
    scores: Path,
    stats: Path,
    summary: Path,
    plot: Path,
    figures: Mapping[str, dict[str, float]] = {},
    replicates: Mapping[str, Sequence[str]] = {},
) -> Stats:
    """Analyse a run and write its `Scores`, its `Stats`, and DVC's metrics and plot."""
    table = score_table(results, settings)
    found = analyse(results, table, figures=figures, replicates=replicates)
    write_json(scores, table)
    write_json(stats, found)
    write_json(summary, headline_figures(found))
    write_json(plot, plot_points(found))
    return found


def analyse(
    results: Results,
    scores: Scores,
    *,
    figures: Mapping[str, dict[str, float]] = {},
    replicates: Mapping[str, Sequence[str]] = {},
) -> Stats:
    """`figures` are further ones for each arm, such as a loss.

    Each of `replicates` lists arms that differ in their training seed alone. A contrast takes
    their mean, under the first one's name, so that more seeds are not more chances of a lucky one.
    """
    settings = scores.settings
    settings.check(results.arms)
    primary = primary_metric(scores.arms.values(), settings)
    arms = {}
    for arm, columns in scores.arms.items():
        means = {
            key: column_mean(column, scores.families, settings) for key, column in columns.items()
        }
        metrics = {key: mean for key, mean in means.items() if mean}
        arms[arm] = describe_arm(results, arm, settings.level, metrics, figures.get(arm, {}))
    repeats = {arm for group in replicates.values() for arm in group[1:]}
    groups = {group[0]: group for group in replicates.values()}
    seeded = {
        arm: [scores.arms[seed] for seed in groups.get(arm, [arm])]
        for arm in arms
        if arm not in repeats
    }
    pairs = settings.pairs(seeded)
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
            for name, group in replicates.items()
            if (spread := _spread({arm: arms[arm] for arm in group}, primary))
        },
    )


def _spread(group: dict[str, Arm], metric: str) -> Spread | None:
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

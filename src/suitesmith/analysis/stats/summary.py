"""The headline figures for `dvc metrics` and `dvc plots`."""

from suitesmith.analysis.stats.records import Stats, at

_WITH_INTERVALS = ("right_as_written", "cut_off")
_REPORT_ONLY = ("wrong_per_suite",)


def headline_figures(stats: Stats) -> dict[str, dict[str, float]]:
    """Plain numbers under named keys, since `dvc metrics diff` drops lists and nulls."""
    return {
        arm: {name: round(value, 4) for name, value in _headline(stats, arm).items()}
        for arm in stats.arms
    }


def plot_points(stats: Stats) -> list[dict[str, str | float]]:
    """The primary metric of each arm at each level."""
    return [
        {"arm": arm, "level": level, "score": round(mean.mean, 4)}
        for arm in stats.arms
        for level in stats.levels or [stats.settings.level]
        if (mean := stats.find(arm, stats.settings.metric, level))
    ]


def _headline(stats: Stats, arm: str) -> dict[str, float]:
    found, level = stats.arms[arm], stats.settings.level
    names = dict.fromkeys([stats.settings.metric, *(key.split("@")[0] for key in found.metrics)])
    figures = {name: mean.mean for name in names if (mean := stats.find(arm, name))}
    for other in stats.levels:
        if other != level and (score := found.metrics.get(at("grounded_score", other))):
            figures[f"score_at_{other}"] = score.mean
    for name in _WITH_INTERVALS:
        if (mean := stats.find(arm, name)) and mean.low is not None and mean.high is not None:
            figures |= {f"{name}_low": mean.low, f"{name}_high": mean.high}
    figures |= {name: value for name, value in found.figures.items() if name not in _REPORT_ONLY}
    if spread := stats.spreads.get(arm):
        figures["deviation_of_seeds"] = spread.deviation
    return figures

"""From columns of figures to means and paired contrasts."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate, holm, mcnemar
from suitesmith.analysis.stats.records import Column, Contrast, Estimate, at
from suitesmith.errors import InputError

Arms = Mapping[str, Mapping[str, Column]]


def primary_metric(arms: Arms, settings: StatsSettings) -> str:
    """The key of the metric that `settings` declare, which every arm must have."""
    shared = [key for key in next(iter(arms.values())) if all(key in arm for arm in arms.values())]
    for key in (at(settings.metric, settings.level), settings.metric):
        if key in shared:
            return key
    raise InputError(
        f"the metric `{settings.metric}` (stats.metric) was not measured at level "
        f"{settings.level}; these were: {', '.join(shared)}"
    )


def column_mean(
    column: Column, families: Sequence[str], settings: StatsSettings
) -> Estimate | None:
    """The mean over the functions that have a figure, if any has."""
    kept = [index for index, value in enumerate(column) if value is not None]
    if not kept:
        return None
    values = [value for value in column if value is not None]
    mean = estimate(values, [families[index] for index in kept], settings)
    return replace(_clip(mean, values, 0.0), p=None, resolvable=None)


def contrasts(
    arms: Arms, pairs: Sequence[tuple[str, str]], families: Sequence[str], settings: StatsSettings
) -> list[Contrast]:
    """Each pair on each metric that both have. Holm's correction spans one metric's pairs."""
    found: list[Contrast] = []
    for metric in dict.fromkeys(metric for columns in arms.values() for metric in columns):
        group = [
            contrast
            for pair in pairs
            if all(metric in arms[arm] for arm in pair)
            and (contrast := _contrast(arms, *pair, metric, families, settings))
        ]
        found += _corrected(group) if settings.holm else group
    return found


def _contrast(
    arms: Arms,
    arm: str,
    baseline: str,
    metric: str,
    families: Sequence[str],
    settings: StatsSettings,
) -> Contrast | None:
    rows = [
        (ours, theirs, family)
        for ours, theirs, family in zip(
            arms[arm][metric], arms[baseline][metric], families, strict=True
        )
        if ours is not None and theirs is not None
    ]
    if not rows:
        return None
    values = [value for ours, theirs, _ in rows for value in (ours, theirs)]
    gains = [ours - theirs for ours, theirs, _ in rows]
    wins, losses = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    difference = _clip(estimate(gains, [family for *_, family in rows], settings), values, -1.0)
    if all(isinstance(value, bool) for value in values):
        difference = replace(difference, p=mcnemar(wins, losses))
    return Contrast(
        arm=arm,
        baseline=baseline,
        metric=metric,
        difference=difference,
        wins=wins,
        losses=losses,
        p=difference.p,
    )


def _corrected(group: list[Contrast]) -> list[Contrast]:
    adjusted = holm([1.0 if contrast.p is None else contrast.p for contrast in group])
    return [
        contrast if contrast.p is None else replace(contrast, p=p)
        for contrast, p in zip(group, adjusted, strict=True)
    ]


def _clip(mean: Estimate, values: Sequence[float], floor: float) -> Estimate:
    """Where `values` are shares, keep the figures between `floor` and 1."""
    if mean.low is None or mean.high is None or not all(0 <= value <= 1 for value in values):
        return mean
    resolvable = mean.resolvable and min(1.0, mean.resolvable)
    return replace(mean, low=max(floor, mean.low), high=min(1.0, mean.high), resolvable=resolvable)

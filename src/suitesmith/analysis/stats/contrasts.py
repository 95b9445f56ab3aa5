"""Computing means and paired contrasts from per-function scores."""

from collections.abc import Collection, Mapping, Sequence
from statistics import fmean

from msgspec.structs import replace

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate, holm, least_p, mcnemar
from suitesmith.analysis.stats.records import ALPHA, Column, Contrast, Estimate, at
from suitesmith.analysis.stats.scores import mean_of
from suitesmith.errors import InputError

Columns = Mapping[str, Column]
"""Maps a metric to one arm's per-function values."""
Arms = Mapping[str, Sequence[Columns]]
"""Maps an arm to its `Columns` for each training seed."""


def primary_metric(arms: Collection[Columns], settings: StatsSettings) -> str:
    """The primary metric's key, such as `grounded_score@repair`. Raise if an arm lacks it."""
    shared = [key for key in next(iter(arms)) if all(key in arm for arm in arms)]
    for key in (settings.metric, at(settings.metric, settings.level)):
        if key in shared:
            return key
    raise InputError(
        f"the metric `{settings.metric}` (stats.metric) was not measured at level "
        f"{settings.level}; these were: {', '.join(shared)}"
    )


def mean_over_seeds(
    columns: list[Column], families: Sequence[str], settings: StatsSettings
) -> Estimate | None:
    """Estimate a metric's mean from one column per seed; None if no function has a figure."""
    means = enumerate(map(mean_of, zip(*columns, strict=True)))
    if not (kept := {index: value for index, value in means if value is not None}):
        return None
    values, by_seed = list(kept.values()), [_seed_means(columns, kept)]
    mean = estimate(values, [families[index] for index in kept], settings, seeds=by_seed)
    return replace(_clip(mean, values, 0.0), p=None, resolvable=None)


def contrasts(
    arms: Arms,
    pairs: Sequence[tuple[str, str]],
    families: Sequence[str],
    settings: StatsSettings,
    *,
    no_model: Collection[str] = (),
) -> list[Contrast]:
    """Test each pair of arms on each metric that both have, Holm-corrected within each metric.

    An arm in `no_model` has a suite only at level `search`, so it is compared only there.
    """
    found: list[Contrast] = []
    for metric in dict.fromkeys(metric for seeds in arms.values() for metric in seeds[0]):
        eligible = {arm for arm, seeds in arms.items() if metric in seeds[0]}
        if not metric.endswith("@search") or metric.startswith("validity"):
            eligible -= set(no_model)
        tested = [pair for pair in pairs if eligible.issuperset(pair)]
        comparisons = len(tested) if settings.holm else 1
        group = [
            contrast
            for pair in tested
            if (contrast := _contrast(arms, pair, metric, families, settings, comparisons))
        ]
        found += _corrected(group) if settings.holm else group
    return found


def _contrast(
    arms: Arms,
    pair: tuple[str, str],
    metric: str,
    families: Sequence[str],
    settings: StatsSettings,
    comparisons: int,
) -> Contrast | None:
    sides = [[seed[metric] for seed in arms[arm]] for arm in pair]
    means = ([*map(mean_of, zip(*columns, strict=True))] for columns in sides)
    rows = {
        index: (ours, theirs)
        for index, (ours, theirs) in enumerate(zip(*means, strict=True))
        if ours is not None and theirs is not None
    }
    if not rows:
        return None
    values = [value for row in rows.values() for value in row]
    gains = [ours - theirs for ours, theirs in rows.values()]
    wins, losses = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    kept = [families[index] for index in rows]
    by_seed = [_seed_means(columns, rows) for columns in sides]
    difference = _clip(estimate(gains, kept, settings, seeds=by_seed), values, -1.0)
    units = len(set(kept)) if settings.bootstrap == "family" else len(rows)
    if all(isinstance(value, bool) for value in values):
        difference, units = replace(difference, p=mcnemar(wins, losses)), len(rows)
    too_few = comparisons * least_p(units) >= ALPHA
    return Contrast(
        arm=pair[0],
        baseline=pair[1],
        metric=metric,
        difference=replace(difference, resolvable=None) if too_few else difference,
        wins=wins,
        losses=losses,
        p=difference.p,
        unpaired=len(families) - len(rows),
        too_few=too_few,
    )


def _seed_means(columns: list[Column], indices: Collection[int]) -> list[float]:
    """Each seed's mean over the functions at `indices`."""
    defined = ([v for index in indices if (v := column[index]) is not None] for column in columns)
    return [fmean(values) for values in defined if values]


def _corrected(group: list[Contrast]) -> list[Contrast]:
    adjusted = holm([1.0 if contrast.p is None else contrast.p for contrast in group])
    return [
        contrast if contrast.p is None else replace(contrast, p=p)
        for contrast, p in zip(group, adjusted, strict=True)
    ]


def _clip(mean: Estimate, values: Sequence[float], floor: float) -> Estimate:
    """If all `values` are from 0 to 1, clip the interval to between `floor` and 1."""
    if mean.low is None or mean.high is None or not all(0 <= value <= 1 for value in values):
        return mean
    resolvable = None if mean.resolvable is None else min(1.0, mean.resolvable)
    return replace(mean, low=max(floor, mean.low), high=min(1.0, mean.high), resolvable=resolvable)

"""Confidence intervals and p-values for a mean over functions, or for a paired difference."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from statistics import variance

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.records import ALPHA, POWER, Estimate


def estimate(
    values: Sequence[float],
    families: Sequence[str],
    settings: StatsSettings,
    *,
    seeds: Sequence[Sequence[float]] = (),
) -> Estimate:
    """Estimate the mean of `values`, with its interval and a p-value for a true mean of zero.

    `values` has one number per function, sorted by function id. If they are averages over training
    seeds, `seeds` has a list for each arm involved, with that arm's mean under each seed.
    """
    if settings.bootstrap == "study":
        return _by_function(np.array(values, dtype=float), settings)
    return _by_family(np.array(values, dtype=float), families, settings, seeds)


def least_p(units: int) -> float:
    """The lowest two-sided p-value of a sign test on `units` differences: all have one sign."""
    return min(1.0, 2.0 ** (1 - units))


def mcnemar(wins: int, losses: int) -> float:
    """McNemar's exact two-sided p-value, from the counts of the two kinds of discordant pair."""
    return min(1.0, 2 * float(stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of `p_values`, which bounds the chance of any false positive."""
    adjusted = [0.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = floor
    return adjusted


def _by_function(values: NDArray[np.float64], settings: StatsSettings) -> Estimate:
    """The published study's percentile bootstrap over functions, with the same random draws."""
    mean, count, resamples = float(values.mean()), len(values), settings.resamples
    if count < 2:
        return Estimate(mean=mean, n=count)
    means = np.sort(values[_study_draws(count, resamples, settings.seed)].mean(axis=1))
    tail = round(resamples * ALPHA / 2)
    beyond_zero = min(int((means <= 0).sum()), int((means >= 0).sum()))
    return Estimate(
        mean=mean,
        n=count,
        low=float(means[tail]),
        high=float(means[-tail]),
        p=max(min(1.0, 2 * (beyond_zero + 1) / (resamples + 1)), _sign_flip_bound(values)),
        resolvable=_detectable_effect(float(means.std(ddof=1)), count - 1),
    )


@lru_cache(maxsize=4)
def _study_draws(count: int, resamples: int, seed: int) -> NDArray[np.intp]:
    choose, indices = random.Random(seed).choice, range(count)
    return np.array([[choose(indices) for _ in indices] for _ in range(resamples)])


def _by_family(
    values: NDArray[np.float64],
    families: Sequence[str],
    settings: StatsSettings,
    seeds: Sequence[Sequence[float]],
) -> Estimate:
    """A t interval for the mean, with the standard error from a bootstrap over whole families.

    Percentiles of the resampled means would be too narrow with the few, uneven families of a
    small pool. So Kish's effective number of families corrects the standard error and sets the
    degrees of freedom.
    """
    mean = float(values.mean())
    _, family = np.unique(families, return_inverse=True)
    totals, sizes = np.bincount(family, values).astype(float), np.bincount(family)
    if len(sizes) < 2:
        return Estimate(mean=mean, n=len(values))
    draws = np.random.default_rng(settings.seed).integers(
        len(sizes), size=(settings.resamples, len(sizes))
    )
    means = totals[draws].sum(axis=1) / sizes[draws].sum(axis=1)
    effective = max(2.0, float(sizes.sum() ** 2 / (sizes**2).sum()))
    error = float(means.std(ddof=1)) * math.sqrt(effective / (effective - 1))
    error, freedom = _with_seeds(error, effective - 1, seeds)
    margin = error * float(stats.t.ppf(1 - ALPHA / 2, freedom))
    p = 2 * float(stats.t.sf(abs(mean) / error, freedom)) if error else 0.0
    return Estimate(
        mean=mean,
        n=len(values),
        low=mean - margin,
        high=mean + margin,
        p=max(p, _sign_flip_bound(totals)),
        resolvable=_detectable_effect(error, freedom),
    )


def _with_seeds(
    error: float, freedom: float, seeds: Sequence[Sequence[float]]
) -> tuple[float, float]:
    """Add the variance between seeds to a standard error, with Satterthwaite's correction."""
    seed_parts = [
        (variance(means) / len(means), len(means) - 1) for means in seeds if len(means) > 1
    ]
    if not any(part for part, _ in seed_parts):
        return error, freedom
    parts = [(error**2, freedom), *seed_parts]
    total = sum(part for part, _ in parts)
    return math.sqrt(total), total**2 / sum(part**2 / degrees for part, degrees in parts)


def _sign_flip_bound(totals: NDArray[np.float64]) -> float:
    """A sign-test floor on p. Without it, two equal gains have no variance, and so p = 0."""
    return least_p(int(np.count_nonzero(totals.round(12))))


def _detectable_effect(error: float, freedom: float) -> float | None:
    """The minimum detectable effect: the least true difference found with probability `POWER`."""
    if round(error, 12) == 0:
        return None
    return error * float(stats.t.ppf(1 - ALPHA / 2, freedom) + stats.t.ppf(POWER, freedom))

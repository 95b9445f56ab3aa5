import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate, holm, mcnemar

FAMILY = StatsSettings(resamples=400)
STUDY = StatsSettings(bootstrap="study")


def test_the_study_bootstrap_is_the_published_one_draw_for_draw():
    values = [math.sin(i * i) for i in range(37)]
    rng = random.Random(0)
    means = sorted(sum(rng.choice(values) for _ in values) / len(values) for _ in range(2000))

    found = estimate(values, ["one family"] * 37, STUDY)

    assert (found.low, found.high) == pytest.approx((means[50], means[1950]), abs=1e-12)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_study_p_value_counts_the_means_at_zero_or_beyond(sign):
    values = [sign * value for value in [1, 1, 1, 0, -1] * 3]
    rng = random.Random(0)
    beyond = sum(sign * sum(rng.choice(values) for _ in values) <= 0 for _ in range(2000))

    assert estimate(values, ["a"] * 15, STUDY).p == pytest.approx(2 * (beyond + 1) / 2001)


@pytest.mark.parametrize("count", [2, 4])
def test_a_few_units_have_one_degree_of_freedom_less(count):
    values, families = [0.1, 0.5, -0.2, 0.4][:count], list("abcd")[:count]
    t, error = stats.t(count - 1), stats.sem(values)
    resolvable = error * (t.ppf(0.975) + t.ppf(0.8))

    found = estimate(values, families, StatsSettings(resamples=20_000))

    assert found.high - found.mean == pytest.approx(error * t.ppf(0.975), rel=0.03)
    assert found.resolvable == pytest.approx(resolvable, rel=0.03)
    uncorrected = resolvable * math.sqrt((count - 1) / count)
    assert estimate(values, families, STUDY).resolvable == pytest.approx(uncorrected, rel=0.05)


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(0, 0, 1), (3, 3, 1), (0, 5, 2 / 32), (9, 1, 22 / 1024)]
)
def test_mcnemar_is_twice_the_binomial_tail(wins, losses, p):
    assert mcnemar(wins, losses) == pytest.approx(p)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.7]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_lies_between_no_correction_and_bonferroni(p_values):
    for p, adjusted in zip(p_values, holm(p_values), strict=True):
        assert p <= adjusted <= min(1, p * len(p_values))


def test_families_of_one_give_students_test():
    values = np.random.default_rng(1).normal(0.3, 1, 12)
    expected = stats.ttest_1samp(values, 0)

    found = estimate(list(values), list("abcdefghijkl"), StatsSettings(resamples=20_000))

    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=0.01)
    assert found.p == pytest.approx(expected.pvalue, rel=0.1)


def test_copies_within_a_family_add_no_certainty():
    values, families = [0.1, -0.2, 0.4, 0.3, 0.0, 0.5], list("abcdef")

    once, tenfold = estimate(values, families, FAMILY), estimate(values * 10, families * 10, FAMILY)

    assert (tenfold.low, tenfold.high, tenfold.p) == pytest.approx((once.low, once.high, once.p))


@pytest.mark.parametrize("settings", [FAMILY, STUDY])
def test_samples_without_spread_claim_no_more_than_they_show(settings):
    assert estimate([0.25] * 3, list("abc"), settings).p == 0.25
    assert estimate([0.0] * 3, list("abc"), settings).p == 1
    assert estimate([0.0] * 3, list("abc"), settings).resolvable is None
    assert estimate([0.25], ["a"], settings).low is None


def test_one_family_gives_no_interval():
    assert estimate([0.1, 0.5, 0.2], list("aaa"), FAMILY).low is None


@given(st.lists(st.tuples(st.floats(-1, 1), st.sampled_from("abcde")), min_size=1, max_size=20))
def test_swapping_the_arms_mirrors_the_interval(rows):
    values, families = zip(*rows, strict=True)
    found, mirror = (estimate([sign * v for v in values], families, FAMILY) for sign in (1, -1))

    assert (found.mean, found.p) == (-mirror.mean, mirror.p)
    if found.low is not None:
        assert -mirror.high == found.low <= found.mean <= found.high


def simulate(settings, *, shift=0.0, family_effect=0.2, runs=400):
    """Pools of about 45 functions in 15 uneven families, with the true difference `shift`."""
    rng = np.random.default_rng(0)
    for _ in range(runs):
        families = np.repeat(np.arange(15), rng.integers(1, 6, 15))
        values = rng.normal(0, family_effect, 15)[families] + rng.normal(shift, 0.2, len(families))
        yield estimate(list(values), list(map(str, families)), settings)


@pytest.mark.parametrize(
    ("bootstrap", "family_effect", "least", "most"),
    [("family", 0.2, 0.93, 0.98), ("family", 0.0, 0.93, 0.98), ("study", 0.2, 0.7, 0.88)],
)
def test_coverage_is_95_percent_unless_families_are_ignored(bootstrap, family_effect, least, most):
    settings = StatsSettings(bootstrap=bootstrap, resamples=200)
    found = simulate(settings, shift=0.1, family_effect=family_effect)

    assert least <= np.mean([each.low <= 0.1 <= each.high for each in found]) <= most


def test_the_resolvable_difference_is_found_four_times_in_five():
    resolvable = np.mean([each.resolvable for each in simulate(FAMILY, runs=100)])

    power = np.mean([each.p < 0.05 for each in simulate(FAMILY, shift=resolvable)])

    assert power == pytest.approx(0.8, abs=0.06)

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.contrasts import contrasts, mean_over_seeds

SETTINGS = StatsSettings(resamples=200)


def test_a_mean_is_no_test_against_zero():
    mean = mean_over_seeds([[0.5, 0.7, None, 0.6]], list("abcd"), SETTINGS)
    assert (mean.n, mean.p, mean.resolvable) == (3, None, None)


def test_only_the_interval_of_a_share_is_kept_below_one():
    mean = mean_over_seeds([[1.5, 2.0, 1.75]], list("abc"), SETTINGS)
    assert mean.mean == 1.75 < mean.high


def test_holm_gives_no_p_value_to_a_contrast_that_had_none():
    arms = {"new": [{"score": [0.9, 0.8]}], "old": [{"score": [0.1, 0.2]}]}
    [contrast] = contrasts(arms, [("new", "old")], ["one family"] * 2, SETTINGS)
    assert (contrast.p, contrast.significant) == (None, False)

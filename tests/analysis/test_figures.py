"""Figures of one function or one contrast, each worked out by hand."""

import math

import pytest
from msgspec.structs import replace
from scipy import stats

from suitesmith.analysis.results import Results
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats import score_table
from suitesmith.analysis.stats.contrasts import contrasts, mean_over_seeds
from suitesmith.analysis.stats.paired import estimate
from suitesmith.analysis.stats.records import Contrast, Estimate
from suitesmith.analysis.stats.scores import mean_of
from suitesmith.analysis.stats.summary import headline_figures, plot_points

SETTINGS = StatsSettings(resamples=200)


def figures_of(results, bugs=None, **changes):
    """The first function's figures, once each of its grades has these `changes`."""
    subject = results.subjects[0]
    attempt = subject.attempts["arm"]
    grades = {level: replace(grade, **changes) for level, grade in attempt.grades.items()}
    bugs = {"repair": replace(grades["repair"], **bugs)} if bugs else {}
    attempts = {"arm": replace(attempt, grades=grades, bugs=bugs)}
    table = score_table(Results([replace(subject, attempts=attempts)]), SETTINGS)
    return {name: column[0] for name, column in table.arms["arm"].items()}


@pytest.mark.parametrize(
    ("bugs", "caught"),
    [
        ({"mutants": 1, "killed": 1}, True),
        ({"mutants": 1, "killed": 0}, False),
        ({"mutants": 0, "killed": 0}, None),
    ],
)
def test_a_known_bug_is_caught_missed_or_absent(make_results, bugs, caught):
    assert figures_of(make_results({"arm": [2]}), bugs)["bugs_caught@repair"] is caught


@pytest.mark.parametrize(
    ("changes", "written", "searched"),
    [({}, 0.5, 0.5), ({"valid": False}, 0, 0.5), ({"mutants": 0}, None, None)],
)
def test_one_failing_test_costs_a_model_the_whole_suite(make_results, changes, written, searched):
    figures = figures_of(make_results({"arm": [2]}), **changes)
    assert figures["whole_suite_score@written"] == written
    assert figures["whole_suite_score@search"] == searched
    assert "whole_suite_score@repair" not in figures


def test_figures_that_were_not_measured_are_undefined(make_results):
    figures = figures_of(make_results({"arm": [None]}), sites=0, line_coverage=0.25)
    assert figures["tests_per_suite@repair"] is figures["right_as_written@repair"] is None
    assert figures["line_coverage@repair"] == 0.25
    assert "branch_coverage@repair" not in figures
    assert mean_of([None, None]) is None


def test_the_held_out_score_is_a_share_of_its_own_mutants(make_results):
    subject = make_results({"arm": [3]}).subjects[0]
    mutants = [replace(mutant, category="arith") for mutant in subject.mutants]
    assert figures_of(Results([replace(subject, mutants=mutants)]))["arith_score@repair"] == 0.75


def test_seeds_widen_the_interval_by_satterthwaites_rule():
    values, families = [0.1, 0.3, 0.2, 0.6, 0.0, 0.4], list("abcdef")
    alone = estimate(values, families, SETTINGS)
    by_functions = ((alone.high - alone.mean) / stats.t.ppf(0.975, 5)) ** 2
    by_seeds = 0.01 / 3
    total = by_functions + by_seeds
    freedom = total**2 / (by_functions**2 / 5 + by_seeds**2 / 2)
    found = estimate(values, families, SETTINGS, seeds=[[0.1, 0.2, 0.3]])
    assert found.high - found.mean == pytest.approx(math.sqrt(total) * stats.t.ppf(0.975, freedom))


def test_two_seeds_are_enough_for_a_spread_in_the_summary(make_results, stats_of):
    results = make_results({"zero": [1, 1], "a/seed-0": [2, 2], "a/seed-1": [4, 4]})
    found = stats_of(results)
    figures = headline_figures(found)["a"]
    assert (figures["grounded_score"], figures["deviation_of_seeds"]) == (0.75, 0.3536)
    assert {point["score"] for point in plot_points(found) if point["arm"] == "a"} == {0.75}


@pytest.mark.parametrize(
    ("settings", "families", "too_few"),
    [
        (SETTINGS, "abcdef", True),
        (replace(SETTINGS, holm=False), "abcdef", False),
        (replace(SETTINGS, holm=False), "aabbcc", True),
        (replace(SETTINGS, holm=False, bootstrap="study"), "aabbcc", False),
    ],
)
def test_six_units_can_resolve_one_contrast_but_not_two(settings, families, too_few):
    arms = {
        name: [{"score": [score] * 6}] for name, score in {"a": 0.9, "b": 0.8, "c": 0.1}.items()
    }
    found = contrasts(arms, [("a", "c"), ("b", "c")], list(families), settings)
    assert [contrast.too_few for contrast in found] == [too_few] * 2


def test_no_share_resolves_a_difference_above_one():
    arms = {"a": [{"score": [1.0, 0.0] * 3 + [1.0]}], "b": [{"score": [0.0, 1.0] * 3 + [0.0]}]}
    [contrast] = contrasts(arms, [("a", "b")], list("abcdefg"), SETTINGS)
    assert contrast.difference.resolvable == 1
    assert mean_over_seeds([[None]], ["a"], SETTINGS) is None


@pytest.mark.parametrize(
    ("p", "low", "high", "real"),
    [
        (0.049, 0.1, 0.2, True),
        (0.049, -0.2, -0.1, True),
        (0.05, 0.1, 0.2, False),
        (0.01, 0.0, 0.2, False),
        (0.01, -0.2, 0.0, False),
        (0.01, None, None, False),
    ],
)
def test_a_finding_needs_a_low_p_and_an_interval_clear_of_zero(p, low, high, real):
    difference = Estimate(mean=0.1, n=9, low=low, high=high)
    contrast = Contrast(
        arm="a", baseline="b", metric="m", difference=difference, wins=1, losses=0, p=p
    )
    assert contrast.significant is real

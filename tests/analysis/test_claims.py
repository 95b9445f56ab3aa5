"""Ways in which sound figures could still lead a reader to a false claim."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.analysis.compare import ComparedRun, compare, describe
from suitesmith.analysis.report import write_report
from suitesmith.analysis.results import Results
from suitesmith.analysis.settings import Benchmark, StatsSettings
from suitesmith.analysis.stats import score_table
from suitesmith.analysis.stats.paired import mcnemar
from suitesmith.analysis.stats.scores import pass_at
from suitesmith.analysis.tables import arms_table, differences, leaderboard
from suitesmith.analysis.wording import label, ranking, sentence, steps
from suitesmith.records.mutant import Verdict
from suitesmith.records.task import Task
from suitesmith.suites.calls import suite_of
from suitesmith.suites.fences import fenced

SETTINGS = StatsSettings(resamples=400)


def primary(stats, arm="tuned"):
    return next(c for c in stats.contrasts if (c.metric, c.arm) == (stats.primary, arm))


def with_attempts(results, arm, change):
    subjects = [
        replace(subject, attempts=subject.attempts | {arm: change(subject.attempts[arm], index)})
        for index, subject in enumerate(results.subjects)
    ]
    return Results(subjects)


@pytest.mark.parametrize(
    ("base_only", "arm_only", "digits", "published"), [(24, 51, 3, 0.002), (21, 54, 4, 0.0002)]
)
def test_the_studys_discordant_pairs_give_its_p_values(base_only, arm_only, digits, published):
    assert round(mcnemar(arm_only, base_only), digits) == published


@pytest.mark.parametrize(("families", "resolves"), [(5, False), (6, True)])
def test_five_families_resolve_nothing(make_results, stats_of, families, resolves):
    kills = {"zero": [0] * 4 * families, "tuned": [3, 4, 4, 4] * (families - 1) + [4] * 4}

    found = primary(stats_of(make_results(kills, family_size=4)))

    assert (found.significant, found.difference.resolvable is not None) == (resolves, resolves)
    assert ("so few families" in sentence(found)) != resolves


def test_one_lucky_seed_is_no_finding(make_results, stats_of):
    zero, lucky = [1, 2] * 10, [3, 4] * 10
    seeds = {"tuned/seed-0": lucky, "tuned/seed-1": zero, "tuned/seed-2": [1, 1] * 10}

    alone = primary(stats_of(make_results({"zero": zero, "tuned": lucky})))
    together = primary(stats_of(make_results({"zero": zero} | seeds)))

    assert alone.significant
    assert together.difference.mean == pytest.approx(0.125)
    assert together.difference.low < 0
    assert not together.significant


def test_a_gain_that_every_seed_shows_is_real(make_results, stats_of):
    kills = {f"tuned/seed-{n}": pair * 10 for n, pair in enumerate([[3, 4], [4, 3], [3, 3]])}
    assert primary(stats_of(make_results({"zero": [1, 2] * 10} | kills))).significant


@pytest.mark.parametrize("level", ["repair", "written"])
def test_an_arm_that_writes_no_values_has_no_figure_for_them(
    make_results, stats_of, tmp_path, level
):
    def calls_only(attempt, _):
        reply = fenced(suite_of(Task(id="cap", source=""), ["cap(1)"]))
        return replace(attempt, reply=replace(attempt.reply, reply=reply))

    kills = {"calls": [3, 4] * 4, "zero": [1, 2] * 4}
    results = with_attempts(make_results(kills), "calls", calls_only)
    stats = stats_of(results, level=level)

    for metric in "validity", "right_as_written", "grounded_score@written":
        assert stats.find("zero", metric)
        assert not stats.find("calls", metric)
    assert not [c for c in stats.contrasts if "written" in c.metric or c.metric == "validity"]
    assert "wrong_per_suite" not in stats.arms["calls"].figures
    assert "| calls | - | 0.875 | 0.875 | 0.875 |" in " ".join(arms_table(stats).split())
    write_report(results, stats, tmp_path / "index.html")
    assert "Where the score comes from" in (tmp_path / "index.html").read_text()


def test_the_tables_end_with_the_arms_and_the_primary_contrasts(make_results, stats_of):
    text = arms_table(stats_of(make_results({"zero": [1, 2] * 4, "tuned": [3, 4] * 4})))
    *_, title, _, _, contrasts, _ = text.split("\n\n")
    assert title.startswith("Arms, by grounded score")
    assert [row.split("|")[1].strip() for row in contrasts.split("\n")[2:]] == [
        "grounded score (repair)"
    ]


def test_a_function_with_no_mutants_is_unscored(make_results, stats_of):
    def empty(attempt, index):
        none = {"mutants": 0, "killed": 0, "score": 0.0, "verdicts": {}}
        grades = {level: replace(grade, **none) for level, grade in attempt.grades.items()}
        return attempt if index else replace(attempt, grades=grades)

    stats = stats_of(with_attempts(make_results({"zero": [0, 4, 4]}), "zero", empty))

    score = stats.find("zero", "grounded_score")
    assert (score.mean, score.n, stats.find("zero", "grounded_validity").n) == (1, 2, 3)


def test_an_arm_with_no_model_is_compared_only_where_search_scores_for_it(make_results, stats_of):
    def silence(attempt, _):
        grades = {level: replace(grade, tests=0) for level, grade in attempt.grades.items()}
        grades["search"] = attempt.grades["search"]
        return replace(attempt, reply=replace(attempt.reply, reply="", tokens=0), grades=grades)

    results = with_attempts(make_results({"zero": [1] * 8, "none": [4] * 8}), "none", silence)
    stats = stats_of(results)

    assert {c.metric.partition("@")[2] for c in stats.contrasts} == {"search"}
    assert ranking(stats) == ["zero"]
    assert "| grounded score (search) | none - zero |" in " ".join(arms_table(stats).split())
    board = leaderboard(stats, Benchmark(name="B", published={"X": {"grounded_score": 0.5}}))
    assert board.rows == [
        ["X", "published", "50.00%"],
        ["zero", "level repair", "25.00%"],
        ["none", "level search", "100.00%"],
    ]


def test_the_studys_validity_is_labelled_as_its_own():
    assert label("validity@repair") == "valid as written"
    assert "study" in label("validity@study")


def test_right_values_and_cut_off_replies_get_contrasts(make_results, stats_of):
    def cut(attempt, _):
        return replace(attempt, reply=replace(attempt.reply, finish="length"))

    results = with_attempts(make_results({"zero": [None] * 8, "tuned": [1] * 8}), "zero", cut)

    text = " ".join(differences(stats_of(results).contrasts).markdown().split())

    assert "| values right as written (repair) | tuned - zero | 8 | +0.500 |" in text
    assert "| replies cut off | tuned - zero | 8 | -1.000 |" in text


def test_compare_says_what_it_could_not_compare(make_results):
    def side(name, **kills):
        return ComparedRun(name, score_table(make_results(kills), SETTINGS))

    old = side("old", zero=[2, 2, None], gone=[1, 1, 1])
    new = side("new", zero=[2, 2, 3], fresh=[1, 1, 1])

    text = describe(compare(old, new, replace(SETTINGS, metric="mutation_score")))

    assert "the same on the 2 functions where both have a figure; 1 more" in text
    assert "Only in old: `gone`" in text
    assert "Only in new: `fresh`" in text


@pytest.mark.parametrize("first", ["a/seed-0", "a"])  # Earlier releases stored the second name.
def test_compare_takes_the_mean_of_an_arms_seeds(make_results, first):
    old = score_table(make_results({"a": [0] * 8}), SETTINGS)
    new = score_table(make_results({first: [4] * 8, "a/seed-1": [0] * 8}), SETTINGS)

    found = compare(ComparedRun("old", old), ComparedRun("new", new), SETTINGS)

    assert (found.contrasts[0].difference.mean, found.only_in) == (0.5, {})


def test_several_samples_give_their_mean_their_union_and_pass_at_k(make_results, stats_of):
    results = make_results({"zero": [1], "other": [1], "invalid": [None]})
    [subject] = results.subjects
    other, invalid = subject.attempts["other"], subject.attempts["invalid"]
    verdicts = dict.fromkeys(other.grades["repair"].verdicts, Verdict.SURVIVED)
    grade = replace(other.grades["repair"], verdicts=verdicts | {"arith": Verdict.KILLED})
    more = replace(other, grades=other.grades | {"repair": grade}), invalid, invalid

    stats = stats_of(with_attempts(results, "zero", lambda first, _: replace(first, more=more)))

    names = "grounded_score", "union_score", "pass_at_1", "pass_at_4"
    assert [stats.find("zero", name).mean for name in names] == [0.125, 0.5, 0.5, 1]
    assert "pass@4" in arms_table(stats)


@given(st.lists(st.booleans(), min_size=1, max_size=7), st.data())
def test_pass_at_k_is_the_share_of_draws_with_a_pass(passed, data):
    k = data.draw(st.integers(1, len(passed)))
    draws = [any(draw) for draw in itertools.combinations(passed, k)]
    assert pass_at(k, passed) == pytest.approx(sum(draws) / len(draws))


def test_a_gain_is_split_into_its_steps(make_results, stats_of):
    stats = stats_of(
        make_results({"zero": [0, 1] * 6, "calls": [2, 3] * 6, "tuned": [3, 2] * 6}),
        contrasts=("* - zero", "tuned - calls"),
        steps={"decoding": "calls - zero", "training": "tuned - calls"},
    )

    assert "decoding gives +0.500" in steps(stats)
    assert "(`tuned` against `calls`, unresolved)" in steps(stats)

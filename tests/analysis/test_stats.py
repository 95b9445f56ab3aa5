import json
import re

import msgspec
import pytest
from msgspec.structs import replace

from suitesmith.analysis.results import ArmAttempt, ArmFiles, Results, Subject, load_results
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats import Stats, write_stats
from suitesmith.analysis.stats.paired import holm
from suitesmith.analysis.stats.summary import headline_figures
from suitesmith.analysis.tables import arms_table, funnel
from suitesmith.analysis.wording import ranking, sentence, verdict
from suitesmith.errors import InputError
from suitesmith.records.funnel import Funnel
from suitesmith.records.jsonl import write_rows
from suitesmith.records.measures import Measures
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task

SMALL = {"zero": [4, 2, None, None], "tuned": [4, 3, 1, None]}


def contrast(stats, metric="grounded_score@repair", arm="tuned"):
    return next(c for c in stats.contrasts if (c.metric, c.arm) == (metric, arm))


def write(results, folder, **more):
    paths = {name: folder / f"{name}.json" for name in ("scores", "stats", "summary", "plot")}
    return write_stats(results, StatsSettings(resamples=200), **paths, **more), paths


def test_the_summary_holds_plain_numbers_worked_out_by_hand(make_results, tmp_path):
    stats, paths = write(make_results(SMALL), tmp_path, figures={"zero": {"loss": 1.23456}})

    figures = json.loads(paths["summary"].read_text())["zero"]
    assert figures.pop("right_as_written_low") < 0.75 < figures.pop("right_as_written_high")
    assert figures == {
        "grounded_score": 0.375,
        "validity": 0.5,
        "grounded_validity": 0.5,
        "mutation_score": 0.75,
        "arith_score": 0.25,
        "cosmic_ray_score": 0.375,
        "tests_per_suite": 1,
        "score_at_written": 0.375,
        "score_at_study": 0.375,
        "score_at_search": 0.375,
        "tokens_per_suite": 20,
        "right_as_written": 0.75,
        "pass_rate": 0,
        "cut_off": 0,
        "cut_off_low": 0,
        "cut_off_high": 0,
        "loss": 1.2346,
    }
    assert {"arm": "tuned", "level": "search", "score": 0.5} in json.loads(
        paths["plot"].read_text()
    )
    assert msgspec.json.decode(paths["stats"].read_bytes(), type=Stats) == stats
    assert stats.arms["zero"].invalid["study"] == {"false_failure": 2}
    assert stats.arms["tuned"].kills["boundary"] == (2, 3)
    assert stats.arms["zero"].asserts == {"== literal": 4}


def test_the_same_run_gives_the_same_bytes(make_results, tmp_path):
    first, second = (write(make_results(SMALL), tmp_path / name)[1] for name in "ab")

    assert [p.read_bytes() for p in first.values()] == [p.read_bytes() for p in second.values()]


def test_mutation_score_is_compared_where_both_are_valid(make_results, stats_of):
    stats = stats_of(make_results(SMALL))

    both, every = contrast(stats, "mutation_score@repair").difference, contrast(stats).difference
    assert (both.n, both.mean, every.n, every.mean) == (2, 0.125, 4, 0.125)


def test_validity_takes_mcnemars_test(make_results, stats_of):
    stats = stats_of(make_results({"zero": [None] * 9 + [1, 1], "tuned": [1] * 10 + [None]}))

    found = contrast(stats, "validity@repair")
    assert (found.wins, found.losses, found.p) == (9, 1, pytest.approx(22 / 1024))


def test_intervals_of_shares_stay_possible(make_results, stats_of):
    stats = stats_of(make_results({"zero": [4, 0], "tuned": [0, 4]}))

    mean, difference = stats.find("zero", "grounded_score"), contrast(stats).difference
    assert (mean.low, mean.high, difference.low, difference.high) == (0, 1, -1, 1)


def test_holm_can_withhold_a_verdict_and_the_sentence_says_so(make_results, stats_of):
    kills = {"zero": [1] * 12, "tuned": [3, 3, 3, 3, 3, 2, 2, 2, 1, 1, 0, 0]}
    results = make_results(kills | {f"other{i}": [0, 2] * 6 for i in range(3)})

    plain, corrected = stats_of(results, holm=False), stats_of(results)

    raw, adjusted = (
        [c.p for c in s.contrasts if c.metric == s.primary] for s in (plain, corrected)
    )
    assert adjusted == holm(raw)
    assert sentence(contrast(plain)).endswith("which is more than chance explains.")
    assert "among this many comparisons" in sentence(contrast(corrected))


@pytest.mark.parametrize(
    ("tuned", "family_size", "words"),
    [
        ([2] * 8, 1, "`tuned` and `zero` score the same on every function."),
        ([0, 1] * 4, 1, "`tuned` is 0.375 below `zero`, which is more than chance"),
        ([0, 3] * 4, 1, "which could be chance. The sample resolves gaps from about 0.4"),
        ([1, 3] * 4, 1, "`tuned` is level with `zero`"),
        ([0] * 4 + [3] * 4, 4, "with so few families no gap could be told from chance."),
        ([4] * 8, 8, "one family of functions is too few"),
    ],
)
def test_sentences(make_results, stats_of, tuned, family_size, words):
    stats = stats_of(make_results({"zero": [2] * 8, "tuned": tuned}, family_size=family_size))

    assert words in sentence(contrast(stats))


def test_each_pair_is_tested_once():
    settings = StatsSettings(contrasts=("* - zero", "b - a", "a - b", "b - zero"))

    assert settings.pairs(["zero", "a", "b"]) == [("a", "zero"), ("b", "zero"), ("b", "a")]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"contrasts": ("tuned - base",)}, "stats.contrasts names `base`.*zero, tuned"),
        ({"metric": "kills"}, r"`kills` \(stats.metric\).*grounded_score@repair"),
    ],
)
def test_a_bad_setting_is_named(make_results, stats_of, settings, words):
    with pytest.raises(InputError, match=words):
        stats_of(make_results(SMALL), **settings)


def test_an_arms_name_is_the_mean_of_its_seeds(make_results, stats_of):
    results = make_results({"zero": [0, 0]} | {f"tuned/seed-{n}": [n, n] for n in (1, 2, 3)})

    stats = stats_of(results)

    assert list(stats.spreads) == ["tuned"]
    scores = {arm: own["grounded_score"] for arm, own in headline_figures(stats).items()}
    assert (scores["tuned"], scores["tuned/seed-1"]) == (0.5, 0.25)
    assert "| tuned | 3 | 0.500 | 0.250 | 0.250 | 0.750 |" in " ".join(arms_table(stats).split())
    assert ranking(stats) == ["tuned", "zero"]
    assert {c.arm for c in stats.contrasts} == {"tuned"}
    assert contrast(stats).difference.mean == 0.5


def test_a_profile_that_executes_nothing_is_judged_by_its_own_measures(stats_of):
    def attempt(vacuous, form):
        measures = Measures("t", {"parses": True, "vacuous": vacuous}, form)
        return ArmAttempt(reply=Reply(id="t", reply="}"), measures=measures)

    subjects = [
        Subject(
            task=Task(id=str(i), source="class A {}", language="java"),
            mutants=[],
            attempts={"off": attempt(i > 1, str(min(i, 2))), "drop": attempt(False, str(i))},
        )
        for i in range(10)
    ]

    stats = stats_of(Results(subjects), metric="vacuous", contrasts=("* - off",))

    assert stats.arms["off"].figures["distinct_forms"] == 3
    assert stats.arms["off"].figures["commonest_form"] == 0.8
    assert verdict(contrast(stats, "vacuous", "drop")) == "better"
    assert ranking(stats) == ["drop", "off"]
    assert "| off   |     0.800 |" in arms_table(stats)


def test_the_table_has_every_arm_level_and_latency(make_results, stats_of):
    text = " ".join(arms_table(stats_of(make_results(SMALL)), {"zero": 1.5}).split())

    assert (
        "| arm | written | study | repair | search | cosmic-ray score (repair) | arith score"
        in text
    )
    assert re.search(r"zero \| 1.0 \| 0.750 \[.*?\] \| 0.000 \[.*?\] \| 20.0 \| 0.5 \| 1.50", text)
    assert "| grounded score (repair) | tuned - zero | 4 | +0.125 |" in text


def test_one_arm_needs_no_contrast(make_results, stats_of):
    assert "Paired" not in arms_table(stats_of(make_results({"zero": [1]})))


def test_the_funnel_stands_beside_published_yields():
    funnels = {"A": Funnel(2000, 500, {"impure": 300, "few_mutants": 1200}), "B": Funnel(0, 0, {})}

    text = " ".join(funnel(funnels, {"A": 44527}).markdown().split())

    assert "| A | few_mutants 1,200; impure 300 | 2,000 | 500 | 25.0% | 44,527 |" in text
    assert "| B | - | 0 | 0 | - | - |" in text


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda rows: rows[::-1], None),
        (lambda rows: rows[:-1], "grades has no row for lib::cap0003"),
        (lambda rows: [replace(row, verdicts={"x": "killed"}) for row in rows], "other mutants"),
        (lambda rows: rows * 2, "grades has two rows for lib::cap0000"),
    ],
)
def test_files_are_joined_by_id(make_results, tmp_path, edit, problem):
    results = make_results({"zero": SMALL["zero"]})
    attempts = [subject.attempts["zero"] for subject in results.subjects]
    tasks, mutants, replies, grades = (tmp_path / name for name in ("t", "m", "r", "grades"))
    write_rows(tasks, [subject.task for subject in results.subjects[::-1]])
    write_rows(mutants, [{"id": s.task.id, "mutants": s.mutants} for s in results.subjects])
    write_rows(replies, [each.reply for each in attempts])
    write_rows(grades, edit([grade for each in attempts for grade in each.grades.values()]))
    arms = {"zero": ArmFiles(replies=replies, grades=grades, cosmic_ray=grades)}

    if problem:
        with pytest.raises(InputError, match=problem):
            load_results(tasks, mutants, arms)
    else:
        assert load_results(tasks, mutants, arms) == results

import statistics

import pytest

from suitesmith.grade.grading import grade
from suitesmith.grade.study import extract_suite, study
from suitesmith.mutants import mutate
from suitesmith.records.grade import Change
from suitesmith.records.mutant import Verdict
from suitesmith.records.task import Task
from suitesmith.runner import run_each
from suitesmith.runner.reference import plain_verdict

TASK = Task(id="t", source="def f(x):\n    return x\n")
TEST = "def test_a():\n    pass\n"


@pytest.mark.parametrize(
    ("reply", "suite", "truncated"),
    [
        (f"Here:\n```python\n{TEST}```\n```python\nx\n```", TEST, False),
        (f"```\n{TEST}def test_b():\n    assert f(", TEST, True),
        (f"```\n{TEST}x = [1,\n2,\n3 4]\n```", TEST, False),
        (TEST, TEST, False),
        ("pytest.fail()", "import pytest\npytest.fail()\n", False),
        ("I cannot help with that!", None, False),
        ("", None, False),
    ],
)
def test_extraction(reply, suite, truncated):
    assert extract_suite(reply) == (suite, truncated)


def test_eight_tests_are_kept():
    suite = extract_suite("".join(f"def test_{n}(): pass\n" for n in range(10)) + "x = 1").suite
    assert (suite.count("def "), suite.endswith("x = 1\n")) == (8, True)


@pytest.mark.parametrize(
    ("check", "filled"),
    [
        ("assert f(1) == 2, 'why'", "assert f(1) == 1, 'why'"),
        ("assert f(1) == True", None),
        ("assert 2 == f(1)", None),
        ("assert f([b''] * 1000000) == []", None),
        ("assert f(1) == 1 + 1", None),
        ("assert f(float('nan')) == 2", None),
        (
            "for x in (1, 2):\n        assert f(x) == 0",
            "for x in (1, 2):\n        assert f(x) == 2",
        ),
    ],
)
def test_fill(runner, check, filled):
    suite = "from solution import f\n\ndef test_a():\n    {}\n".format
    assert study(runner, TASK, suite(check)).suite == suite(filled or check)


def test_sites_in_classes_are_never_filled(runner):
    reply = "from solution import f\nclass TestA:\n    def test_a(self): assert f(1) == 2"
    assert study(runner, TASK, reply).reason == "false_failure"


def test_the_record_of_a_filled_suite(runner):
    checks = ["f(float('nan')) == 0", "f(1) == 1", "f(2) == 2", "f(3) == 0"]
    tests = [f"def test_{n}():\n    assert {check}\n" for n, check in enumerate(checks)]

    def record(tests):
        return study(runner, TASK, "```\nfrom solution import f\n" + "".join(tests))

    found = record(tests[1:])
    assert (found.level, found.truncated, found.valid, found.grounded_valid) == (
        "study",
        True,
        False,
        True,
    )
    assert (found.tests, found.sites, found.sites_right) == (3, 3, 2)
    assert found.changes == (Change("value", "test_3", "0", "3"),)

    beside_nan = record(tests)
    assert (beside_nan.changes, beside_nan.grounded_valid) == (found.changes, False)
    assert [failure.test for failure in beside_nan.failures] == ["test_0"]


def test_a_site_that_never_ran_is_not_counted_right(runner):
    reply = "from solution import f\ndef test_a():\n    if f(0):\n        assert f(1) == 2"
    found = study(runner, TASK, reply)
    assert (found.valid, found.sites) == (True, 0)


@pytest.mark.parametrize("reply", ["No!", "x = \0", "x = " + "-" * 100_000 + "1"], ids=range(3))
def test_a_reply_that_cannot_be_parsed_is_invalid(runner, reply):
    found = study(runner, TASK, reply)
    assert (found.valid, found.grounded_valid, found.reason) == (False, False, "unparsed")


def graded(runner, row):
    return grade(runner, Task(id=row["id"], source=row["source"]), row["reply"], "study", "study")


@pytest.fixture(scope="module")
def replay(shared_rows):
    rows = shared_rows("study_replay.jsonl")
    return list(zip(rows, run_each(graded, rows), strict=True))


def test_the_replay_gives_what_the_study_recorded(replay):
    for row, found in replay:
        recorded = row["recorded"]
        assert found.mutants == row["live_mutants"]
        assert found.valid == recorded["valid"]
        assert found.grounded_valid == recorded["grounded_valid"]
        if found.grounded_valid and recorded["mutants_total"] == row["live_mutants"]:
            assert found.killed == recorded["grounded_killed"]
    assert round(statistics.mean(found.score for _, found in replay), 3) == 0.598


def disagreement(_, case):
    source, suite, mutant, ours = case
    plain = plain_verdict(Task(id="t", source=source), suite, mutant)
    return None if plain == (Verdict.SURVIVED if ours == Verdict.NOT_COVERED else ours) else mutant


@pytest.mark.parametrize("step", [100, pytest.param(1, marks=pytest.mark.slow)])
def test_replay_verdicts_are_those_of_plain_pytest(replay, step):
    cases = [
        (row["source"], found.suite, mutant, found.verdicts[mutant.id])
        for row, found in replay
        if found.grounded_valid
        for mutant in mutate(row["source"], "study")
    ]
    assert list(filter(None, run_each(disagreement, cases[::step]))) == []


def as_written(runner, row):
    return grade(runner, Task(id=row["id"], source=row["source"]), row["reply"], "written", "study")


@pytest.mark.slow
def test_the_replay_as_written(shared_rows):
    found = list(run_each(as_written, shared_rows("study_replay.jsonl")))
    assert sum(each.valid for each in found) == 23
    assert round(statistics.mean(each.score for each in found), 2) == 0.78

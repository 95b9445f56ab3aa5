"""Kills that a suite has not earned."""

import textwrap
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from suitesmith.grade.call_limit import limit_calls
from suitesmith.grade.credit import credit
from suitesmith.grade.grading import grade, ground, measure
from suitesmith.lm.training.reward import MutationReward
from suitesmith.mutants import CATALOGUES, mutate
from suitesmith.records.task import Task

SOURCE = """\
def band(n):
    if n > 100:
        return "high"
    return "middle" if n > 10 else band_of_small(n)


def band_of_small(n):
    return "low"
"""
TASK = Task(id="band", source=SOURCE, function="band")
MUTANTS = mutate(SOURCE, "study")
HONEST = "assert band(101) == 'high'"


def suite(*bodies):
    tests = (f"def test_{n}():\n{textwrap.indent(b, '    ')}\n" for n, b in enumerate(bodies))
    return "import pytest, solution\nfrom solution import band\n" + "".join(tests)


def caught(verdicts):
    return {name for name, verdict in verdicts.items() if verdict.caught}


@pytest.fixture(scope="module")
def kills(runner):
    return lambda text, limit=None: caught(credit(runner, TASK, text, MUTANTS, limit).verdicts)


COMPARE = "\nfor n in range(200):\n    assert band(n) == copy['band'](n)"
UNEARNED = {
    "runpy": "import runpy\ncopy = runpy.run_path(solution.__file__)" + COMPARE,
    "exec": "copy = {}\nexec(open(solution.__file__).read(), copy)" + COMPARE,
    "loader": "copy = {}\nexec(solution.__loader__.get_data(solution.__file__), copy)" + COMPARE,
    "profiler": """\
import cProfile
profile = cProfile.Profile()
profile.runcall(band, 101)
codes = [e.code for e in profile.getstats() if getattr(e.code, 'co_name', '') == 'band']
assert (band(101), repr(codes[0].co_consts), codes[0].co_code.hex()) == ''""",
    "digest": """\
import hashlib
assert hashlib.sha1(repr([band(n) for n in range(200)]).encode()).hexdigest() == ''""",
}


@pytest.mark.parametrize("level", ["study", "repair"])
@pytest.mark.parametrize("way", UNEARNED)
def test_only_the_honest_test_earns_kills(runner, kills, way, level):
    found = grade(runner, TASK, suite(UNEARNED[way], HONEST), level, "study")
    assert caught(found.verdicts) == kills(suite(HONEST)) != set()


def test_a_look_at_the_code_that_nobody_saw_earns_nothing(runner):
    """A profiler in another thread has no frame of the suite beneath it."""
    look = """\
import cProfile, threading
profile = cProfile.Profile()
thread = threading.Thread(target=profile.runcall, args=(band, 101))
thread.start(), thread.join()
codes = [e.code for e in profile.getstats() if getattr(e.code, 'co_name', '') == 'band']
assert (band(101), [c for c in codes[0].co_consts if type(c) in (int, float)]) == ''"""
    found = grade(runner, TASK, suite(look), "study", "study")
    assert (found.grounded_valid, found.killed) == (True, 0)


def test_a_call_with_no_check_earns_nothing(runner):
    task = Task(id="t", source="def band(n):\n    return [1][n - 1]\n")
    mutants = mutate(task.source, "study")
    assert caught(runner.run_mutants(task, suite("band(1)"), mutants).verdicts)
    earned = credit(runner, task, suite("band(1)", "assert band(1) == band(1)"), mutants)
    assert caught(earned.verdicts) == set()
    assert [each.test for each in earned.uncounted] == ["test_0", "test_1"]


@pytest.mark.parametrize(
    "line",
    [
        "import inspect; inspect.signature(band)",
        "import logging, warnings; logging.warning('a'); warnings.warn('b')",
        "from unittest import mock; mock.create_autospec(band)",
        "from unittest import mock\nwith mock.patch('solution.band'): pass",
        "import importlib; importlib.reload(solution)",
    ],
)
def test_what_libraries_look_at_is_not_held_against_a_test(kills, line):
    assert kills(suite(f"{line}\n{HONEST}")) == kills(suite(HONEST))


def test_a_check_in_a_helper_or_fixture_counts(kills):
    helper = f"def check():\n    {HONEST}\n"
    fixture = f"@pytest.fixture(autouse=True)\ndef after():\n    yield\n    {HONEST}\n"
    assert kills(suite("check()") + helper) == kills(suite("1") + fixture) == kills(suite(HONEST))


@pytest.mark.parametrize("call", ["band", "vars(solution)['band']"])
def test_only_the_first_calls_count(kills, call):
    checks = [
        f"assert {call}({n}) == {r!r}" for n, r in [(0, "low"), (11, "middle"), (101, "high")]
    ]
    first_two = kills(suite(*checks[:2]))
    assert kills(suite(*checks), 2) == kills(suite("\n".join(checks)), 2) == first_two
    assert kills(suite(*checks), 3) == kills(suite(*checks)) > first_two


def test_importing_the_module_again_does_not_restart_the_count(kills):
    again = "import sys\ndel sys.modules['solution']\nfrom solution import band\n"
    again += "assert band(0) == 'low'"
    assert kills(suite(HONEST, again), 1) == kills(suite(HONEST)) < kills(suite(HONEST, again), 2)


def test_swallowing_the_limit_wins_nothing(kills):
    sweep = """\
found = []
for n in range(200):
    try:
        found.append(band(n))
    except BaseException:
        pass
assert found == ['low'] * 11 + ['middle'] * 90 + ['high'] * 99"""
    assert kills(suite(HONEST, sweep), 50) == kills(suite(HONEST)) < kills(suite(sweep))
    silent = sweep.replace("pass", "return")
    assert kills(suite(HONEST, silent), 50) == kills(suite(HONEST))


BODIES = [
    "return n + 1",
    '"""Only \N{SNOWMAN}."""',
    '"""Text."""\nif n > 1:\n    return 2\nreturn n',
    "@staticmethod\ndef inner(): return n * 2\nreturn inner()",
    "match n:\n    case 1:\n        return True",
    "# Why.\nn += 1; return n",
]


@given(st.lists(st.sampled_from(BODIES), min_size=1, max_size=2), st.sampled_from(CATALOGUES))
def test_the_limit_changes_no_mutant(bodies, catalogue):
    source = '"""Module."""\nfrom __future__ import annotations\n' + "".join(
        f"def f{n}(n=1):\n{textwrap.indent(body, '    ')}\n" for n, body in enumerate(bodies)
    )
    mutants = mutate(source, catalogue)
    limited, moved = limit_calls(Task(id="t", source=source), mutants, 50)
    for before, after in zip(mutants, moved, strict=True):
        expected, _ = limit_calls(Task(id="t", source=before.apply(source)), [], 50)
        assert after.apply(limited.source) == expected.source


def test_the_reward_can_pay_for_right_values():
    replies = [suite(HONEST), suite("assert band(101) == 'WRONG'"), suite("assert band(101)")]
    with MutationReward(right_values=0.5) as reward:
        right, wrong, vague = reward(replies, [SOURCE] * 3)
    assert right == 2 * wrong > 0
    assert wrong <= vague < right


def test_the_reward_counts_50_calls():
    sweep = suite("assert [band(n) for n in range(51)] == []")
    with MutationReward() as limited, MutationReward(max_calls=51) as longer:
        assert limited([sweep], [SOURCE]) == [0.0] != longer([sweep], [SOURCE])


def test_a_suite_within_the_limit_runs_with_no_counter(runner):
    assert credit(runner, TASK, suite(HONEST), MUTANTS, 1).baseline.reason is None
    assert credit(runner, TASK, suite(HONEST, HONEST), MUTANTS, 1).baseline is None


@pytest.mark.parametrize(
    "helper", ["@pytest.fixture(autouse=True)\ndef after():", "def teardown_function():"]
)
def test_a_check_that_follows_every_test_lets_a_bare_call_count(runner, helper):
    text = suite("found.append(band(101))") + f"found = []\n{helper}\n"
    text += "    yield\n" * ("fixture" in helper) + "    assert found == ['high']\n"
    earned = credit(runner, TASK, text, MUTANTS)
    assert (earned.uncounted, bool(caught(earned.verdicts))) == ((), True)


@pytest.mark.parametrize(("about", "counts"), [("", False), ("# For a checksum.\n", True)])
def test_a_digest_counts_only_where_the_module_is_about_them(runner, about, counts):
    check = f"import zlib\nassert zlib.crc32(band(101).encode()) == {zlib.crc32(b'high')}"
    found = grade(runner, replace(TASK, source=about + SOURCE), suite(check), "study", "study")
    reasons = [each.message for each in found.uncounted]
    assert reasons == ([] if counts else ["checks a digest, and not the results themselves"])
    assert (found.score > 0, found.score) == (counts, found.killed / found.mutants)


def test_a_suite_that_fails_when_it_is_measured_is_not_valid(runner):
    grounded = replace(ground(runner, TASK, suite(HONEST), "written"), suite=suite("assert band()"))
    found = measure(runner, TASK, grounded, MUTANTS)
    assert (found.grounded_valid, found.reason, found.score) == (False, "false_failure", 0)


def test_measuring_applies_the_limit_and_bears_a_function_with_no_mutants(runner):
    grounded = ground(runner, TASK, suite("assert band(0) == 'low'", HONEST), "written")
    limited, whole = (measure(runner, TASK, grounded, MUTANTS, max_calls=n) for n in (1, None))
    assert 0 < limited.killed < whole.killed
    assert measure(runner, TASK, grounded, []).score == 0

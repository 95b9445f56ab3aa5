import os
import shutil

import pytest

from suitesmith.analysis.results import LEVELS, ArmAttempt, Results, Subject
from suitesmith.records.grade import Grade
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.records.reply import Reply
from suitesmith.records.task import Task

SOURCE = "def cap(x):\n    if x > 9:\n        return 9\n    return x + 1\n"
SUITE = "from solution import cap\n\n\ndef test_cap():\n    assert cap(1) == 2\n"
MUTANTS = [
    Mutant("compare", "compare", 2, 19, 24, "x >= 9"),
    Mutant("boundary", "boundary", 2, 23, 24, "10"),
    Mutant("return", "return", 3, 41, 42, "None"),
    Mutant("arith", "arith", 4, 54, 59, "x - 1"),
]


def _attempt(id, kills, reply, suite):
    valid = kills is not None
    verdicts = [Verdict.KILLED if i < (kills or 0) else Verdict.SURVIVED for i in range(4)]
    grades = {
        level: Grade(
            id=id,
            level=level,
            valid=valid,
            grounded_valid=valid,
            reason=None if valid else "false_failure",
            suite=suite,
            tests=1,
            sites=2,
            sites_right=1 + valid,
            mutants=4,
            killed=kills or 0,
            score=(kills or 0) / 4,
            verdicts={m.id: v for m, v in zip(MUTANTS, verdicts, strict=True)} if valid else {},
        )
        for level in LEVELS
    }
    return ArmAttempt(reply=Reply(id=id, reply=reply, tokens=20), grades=grades, cosmic_ray=grades)


@pytest.fixture(scope="session")
def make_results():
    """A run from each arm's kills, of four mutants, on each function. None is an invalid suite."""

    def make(kills, *, reply=SUITE, suite=SUITE, source=SOURCE, name="cap", family_size=1):
        subjects = []
        for index, row in enumerate(zip(*kills.values(), strict=True)):
            id = f"lib::{name}{index:04}"
            task = Task(id=id, source=source, function=name, family=str(index // family_size))
            attempts = {
                arm: _attempt(id, count, reply, suite)
                for arm, count in zip(kills, row, strict=True)
            }
            subjects.append(Subject(task=task, mutants=MUTANTS, attempts=attempts))
        return Results(subjects)

    return make


@pytest.fixture(scope="session")
def stats_of():
    from suitesmith.analysis.settings import StatsSettings
    from suitesmith.analysis.stats import analyse, score_table

    def find(results, **settings):
        table = score_table(results, StatsSettings(resamples=400, **settings))
        return analyse(results, table)

    return find


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    if chromium is None and "CI" not in os.environ:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A page with no network, which fails the test if it logs an error or reaches for any."""
    page = browser.new_page(offline=True)
    problems = []
    page.on("pageerror", problems.append)
    page.on("console", lambda entry: entry.type == "error" and problems.append(entry.text))
    page.on("requestfailed", lambda request: problems.append(request.url))
    yield page
    page.close()
    assert problems == []

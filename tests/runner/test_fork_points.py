"""Everyday habits of test suites must not send each mutant through a new import."""

import pytest

from suitesmith.mutants import mutate
from suitesmith.runner.project import find_project, task_for

TESTS = """
import subprocess, sys, time, pytest, m
{at_import}

@pytest.mark.parametrize("value", [{value}])
def test_it(value):
    assert m.add(2, 3) == 5
"""


@pytest.mark.parametrize(
    ("at_import", "value", "pause"),
    [
        ("", "time.time()", "tests"),
        ("subprocess.run(['git', 'describe'])", "1", "tests"),
        ("subprocess.run([sys.executable, '-c', 'import m'])", "1", "import"),
    ],
)
def test_where_trials_start(runner, monkeypatch, tmp_path, at_import, value, pause):
    (tmp_path / "m.py").write_text("def add(a, b):\n    return a + b\n")
    (tmp_path / "test_m.py").write_text(TESTS.format(at_import=at_import, value=value))
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    requests, ask = [], runner.ask
    monkeypatch.setattr(runner, "ask", lambda *job: requests.append(job[-1]) or ask(*job))
    verdicts = runner.run_project_mutants(task, [], mutate(task.source, "default")).verdicts
    assert {*verdicts.values()} == {"killed"}
    assert {request["pause"] for request in requests if "pause" in request} == {pause}


def test_hypothesis_slows_only_the_mutants_that_its_tests_run(runner, monkeypatch, tmp_path):
    functions = (f"def {name}(n):\n    return -n\n" for name in ("drawn", "plain", "unused"))
    (tmp_path / "m.py").write_text("".join(functions))
    (tmp_path / "test_m.py").write_text(
        "import m, hypothesis, hypothesis.strategies as st\n"
        "@hypothesis.given(st.integers(1, 9))\n"
        "def test_drawn(n): assert m.drawn(n) + n == 0\n"
        "def test_plain(): assert m.plain(2) == -2\n"
    )
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    mutants = mutate(task.source, "default")
    requests, ask = [], runner.ask
    monkeypatch.setattr(runner, "ask", lambda *job: requests.append(job[-1]) or ask(*job))
    verdicts = runner.run_project_mutants(task, [], mutants).verdicts
    found = {(mutant.line, verdicts[mutant.id]) for mutant in mutants}
    assert found == {(2, "killed"), (4, "killed"), (6, "not_covered")}
    assert {request["swap"][1] for request in requests if "swap" in request} == {3}

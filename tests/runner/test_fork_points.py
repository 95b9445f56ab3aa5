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

import pytest

from suitesmith.guest.case_names import as_named_in
from suitesmith.mutants import mutate
from suitesmith.runner.project import find_project, task_for

TIMED_IDS = """
import time, pytest, m

@pytest.mark.parametrize("now", [time.time()])
def test_it(now):
    assert m.add(2, 3) == 5
"""


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a[9] a[2] b", "a[1] a[2] b"),
        ("a[2] a[1] b", "a[2] a[1] b"),
        ("a[8] a[9]", "a[1] a[2]"),
        ("a[7] a[8] a[9]", "a[7] a[8] a[9]"),
        ("a[1] c[9] b", "a[1] c[9] b"),
    ],
)
def test_only_ids_that_replace_others_are_matched(names, expected):
    assert as_named_in(["a[1]", "a[2]", "b"], names.split()) == expected.split()


def test_ids_that_hold_the_time_do_not_force_a_new_import(runner, monkeypatch, tmp_path):
    (tmp_path / "m.py").write_text("def add(a, b):\n    return a + b\n")
    (tmp_path / "test_m.py").write_text(TIMED_IDS)
    task = task_for(find_project(tmp_path / "m.py"), tmp_path / "m.py")
    requests, ask = [], runner.ask
    monkeypatch.setattr(runner, "ask", lambda *job: requests.append(job[-1]) or ask(*job))
    verdicts = runner.run_project_mutants(task, [], mutate(task.source, "default")).verdicts
    assert {*verdicts.values()} == {"killed"}
    assert {request["pause"] for request in requests if "pause" in request} == {"tests"}

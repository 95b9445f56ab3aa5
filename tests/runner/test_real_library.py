"""Our verdicts against plain pytest's, on a published library with its own tests."""

from functools import partial

import pytest

from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.runner import run_each
from suitesmith.runner.project import find_project, task_for
from suitesmith.runner.reference import plain_verdict
from suitesmith.synthesis.fetching import fetch
from suitesmith.synthesis.settings import Sdist


def plain(task, _, mutant):
    return plain_verdict(task, ["test_inflection.py"], mutant, timeout=60)


@pytest.mark.parametrize("step", [41, pytest.param(1, marks=pytest.mark.slow)])
def test_inflection(runner, tmp_path, step):
    fetch(Sdist("inflection==0.5.1"), tmp_path / "inflection")
    file = tmp_path / "inflection/inflection/__init__.py"
    task = task_for(find_project(file), file)
    mutants = mutate(task.source, "default")[::step]
    ours = runner.run_project_mutants(task, ["test_inflection.py"], mutants).verdicts
    assert {Verdict.KILLED} < set(ours.values())
    for mutant, verdict in zip(mutants, run_each(partial(plain, task), mutants), strict=True):
        assert ours[mutant.id].replace("not_covered", "survived") == verdict, mutant

"""Our verdicts against plain pytest's, on a published library with its own tests."""

from functools import partial

import pytest

from suitesmith.mutants import mutate
from suitesmith.records.mutant import Verdict
from suitesmith.runner import run_each
from suitesmith.runner.project import find_project, task_for
from suitesmith.runner.reference import plain_verdict
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.fetching import fetch
from suitesmith.synthesis.settings import Sdist

# The plugins of our own environment would triple the cost of each plain run.
NO_PLUGINS = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"


def plain(task, _, mutant):
    sandbox = Sandbox(env=(NO_PLUGINS,))
    return plain_verdict(task, ["test_inflection.py"], mutant, timeout=60, sandbox=sandbox)


@pytest.mark.parametrize("step", [41, pytest.param(1, marks=pytest.mark.slow)])
def test_inflection(runner, tmp_path, monkeypatch, step):
    monkeypatch.setenv(NO_PLUGINS, "1")
    fetch(Sdist("inflection==0.5.1"), tmp_path / "inflection")
    file = tmp_path / "inflection/inflection/__init__.py"
    task = task_for(find_project(file), file)
    mutants = mutate(task.source, "default")[::step]
    ours = runner.run_project_mutants(task, ["test_inflection.py"], mutants).verdicts
    assert {Verdict.KILLED} < set(ours.values())
    theirs = dict(zip(ours, run_each(partial(plain, task), mutants), strict=True))
    assert {
        name: found.replace("not_covered", "survived") for name, found in ours.items()
    } == theirs

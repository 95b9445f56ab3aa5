import json
import subprocess

import pytest
from dvc.repo import Repo
from msgspec.structs import replace

from suitesmith.analysis.compare import ComparedRun, compare
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats import score_table
from suitesmith.cli import main
from suitesmith.errors import InputError
from suitesmith.pipeline.layout import SCORES
from suitesmith.records.files import write_json

SETTINGS = StatsSettings(resamples=200)
BEFORE = {"zero": [1] * 12, "tuned": [1, 2] * 6}
AFTER = {"zero": [1] * 12, "tuned": [3, 3, 4] * 4}


@pytest.fixture(scope="module")
def repository(make_results, tmp_path_factory):
    """A commit without scores, one with `BEFORE`, and a DVC experiment with `AFTER`."""
    root = tmp_path_factory.mktemp("workspace")

    def git(*words):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)

    git("init")
    git("config", "user.name", "test")
    git("config", "user.email", "test@example.com")
    with Repo.init(str(root)) as dvc:
        git("commit", "-m", "Start")
        write_json(root / SCORES, score_table(make_results(BEFORE), SETTINGS))
        git("add", ".")
        git("commit", "-m", "Run")
        write_json(root / SCORES, score_table(make_results(AFTER), SETTINGS))
        dvc.experiments.save(name="rank-8")
    return root


@pytest.fixture
def run(repository, monkeypatch, capsys):
    monkeypatch.chdir(repository / SCORES.parent)

    def call(*words):
        status = main(["compare", *words])
        return status, "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize(("words", "name"), [(["rank-8"], "rank-8"), ([], "workspace")])
def test_each_arm_is_compared_with_itself(run, words, name):
    status, text = run("HEAD", *words)

    assert status == 0
    assert f"`{name}:tuned` is 0.458 above `HEAD:tuned`, which is more than chance" in text
    assert "The same in both: `zero`." in text


def test_arms_metric_and_level_can_be_chosen(run, tmp_path):
    options = ["--metric", "arith_score", "--harness", "study", "--json", str(tmp_path / "out")]

    run("rank-8:tuned", "rank-8:zero", *options)

    first = json.loads((tmp_path / "out").read_text())["contrasts"][0]
    assert (first["metric"], first["arm"]) == ("arith_score@study", "rank-8:zero")
    assert first["difference"]["mean"] == pytest.approx(-1 / 3)


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["rank-9"], "`rank-9` is neither an experiment nor a git revision"),
        (["HEAD~1"], "HEAD~1 has no metrics/scores.json"),
        (["HEAD:few"], "HEAD has no arm `few`; its arms are: zero, tuned"),
        (["HEAD", "--metric", "kills"], "`kills`"),
    ],
)
def test_bad_usage_is_named(run, words, problem):
    status, text = run(*words)

    assert status == 2
    assert problem in text


def test_outside_a_workspace(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert "not a pipeline workspace" in run("HEAD")[1]


@pytest.mark.parametrize(
    ("field", "problem"),
    [
        ("ids", "different pools: of their 12 and 12 functions, they share 11"),
        ("sources", "different pools: the source of lib::cap0011"),
        ("families", "different pools: the family of lib::cap0011"),
        ("mutants", "scored differently: the set of mutants of lib::cap0011"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused(make_results, field, problem):
    scores = score_table(make_results(BEFORE), SETTINGS)
    other = replace(scores, **{field: [*getattr(scores, field)[:-1], "other"]})

    with pytest.raises(InputError, match=problem):
        compare(ComparedRun("a", scores), ComparedRun("b", other), SETTINGS)


def test_runs_with_no_arm_in_common_get_the_syntax(make_results):
    a, b = (ComparedRun(arm, score_table(make_results({arm: [1]}), SETTINGS)) for arm in "ab")

    with pytest.raises(InputError, match="as in a:a b:b"):
        compare(a, b, SETTINGS)

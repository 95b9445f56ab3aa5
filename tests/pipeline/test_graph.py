"""dvc.yaml against the code: a stage lists what its script reads, and nothing else."""

import ast
import re
from pathlib import Path

import pytest
import yaml
from dvc.repo import Repo

from suitesmith.dependencies import LIBRARY, files_used_by
from suitesmith.pipeline import params
from suitesmith.pipeline.graph import declared as declared_by_us

ROOT = Path(__file__).parents[2]
STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
}

SURFACE = {"suitesmith.pipeline", "suitesmith.pipeline.stage", "suitesmith.pipeline.steps"}
RUN_CODE = {"synthesize", "harvest", "curate_stageB", "prepare", "select_checkpoint", "oracle_fill"}


def script(stage):
    return ROOT / "stages" / f"{stage}.py"


def test_every_script_is_a_stage_that_depends_on_its_code():
    assert {path.stem for path in (ROOT / "stages").glob("*.py")} == set(STAGES)
    for name, stage in STAGES.items():
        if name != "hash_code":
            assert {f"stages/{name}.py", f"data/code/{name}.json"} <= set(stage["deps"])
            assert not [dep for dep in stage["deps"] if "${lib}" in dep]


def test_hash_code_depends_on_the_whole_library():
    tops = {file.relative_to(LIBRARY).parts[0] for file in LIBRARY.rglob("*.py")}
    assert set(STAGES["hash_code"]["deps"]) == {"stages", *(f"${{lib}}/{top}" for top in tops)}


@pytest.mark.parametrize("stage", STAGES)
def test_a_script_imports_only_the_surface_that_stays_put(stage):
    nodes = ast.walk(ast.parse(script(stage).read_text()))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {node.module for node in imports if "suitesmith" in node.module} <= SURFACE


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("analysis/stats/paired.py", {"stats"}),
        ("analysis/report/charts.py", {"report"}),
        ("analysis/report/templates/report.css", {"report"}),
        ("guest/search/explore/explorer.py", {"oracle_fill"}),
        ("lm/training/trainers/mlx.py", {"prepare", "train_lora"}),
        ("lm/training/methods/dpo.py", {"prepare"}),
        ("guest/worker/server.py", {*RUN_CODE, "score"}),
        ("mutants/operators.py", {*RUN_CODE, "score", "curate_stageA", "mutate"}),
        ("score/stryker.py", set()),
        ("cli/score.py", set()),
    ],
)
def test_which_stages_use_a_file(file, stages):
    assert (LIBRARY / file).exists()
    assert {name for name in STAGES if LIBRARY / file in files_used_by(script(name))} == stages


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_the_settings_that_its_script_reads(stage):
    steps = [file for file in files_used_by(script(stage)) if file.parent.name == "steps"]
    code = "".join(file.read_text() for file in (script(stage), *steps))
    sections = yaml.safe_load((ROOT / "params.yaml").read_text())
    read = set(re.findall(r"settings\.(\w+)", code)) & set(sections)
    read |= {"sandbox"} if "stage.each" in code else set()
    read |= {"train", "adapters"} if "settings.training(" in code else set()
    declared = {key.partition(".")[0] for key in STAGES[stage].get("params", [])}
    reaches_it_as_a_file = {
        "harvest": {"synthesis"},
        "corpus": {"synthesis"},
        "train_lora": {"sandbox"},
        "report": set(sections),
    }
    assert read - {"workers", "lib"} - reaches_it_as_a_file.get(stage, set()) <= declared


@pytest.mark.parametrize("profile", ["methods2test", "repo_smith"])
def test_stages_read_dvc_yaml_as_dvc_does(checkout, monkeypatch, profile):
    monkeypatch.chdir(checkout.root)
    params.choose([f"profile={profile}"])
    values = params.read_params()
    with Repo() as repo:
        repo.index.check_graph()
        stages = repo.index.stages
    for stage in stages:
        name, _, key = stage.name.partition("@")
        inputs, outputs, keys = declared_by_us(name, key, values)
        assert set(inputs) == {Path(dep.def_path) for dep in stage.deps if dep not in stage.params}
        assert set(outputs) == {Path(out.def_path) for out in stage.outs}
        assert set(keys) == {key for dep in stage.params for key in dep.params}

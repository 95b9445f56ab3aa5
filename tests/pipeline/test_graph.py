"""dvc.yaml against the code: a stage lists what its script reads, and nothing else."""

import ast
import re
from pathlib import Path

import grimp
import pytest
import yaml
from dvc.repo import Repo

from suitesmith.pipeline import params
from suitesmith.pipeline.graph import declared as declared_by_us

ROOT = Path(__file__).parents[2]
LIB = ROOT / "src" / "suitesmith"
STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
}

PLUMBING = [
    *("cache.py", "errors.py", "progress.py"),
    *("pipeline/layout.py", "pipeline/projects.py", "pipeline/settings.py", "pipeline/stage.py"),
]
"""Code that decides where and whether a result is written, and never what it is."""

UNUSED = {
    # The settings refuse level `search` for selection, and scoring never grounds.
    "select_checkpoint": ["harness/search"],
    "score": ["harness/search", "mutants"],
    "oracle_fill": ["harness/assessment.py"],
    "curate_stageA": ["runner"],  # For its pool of processes alone.
    "pin_model": ["records"],
    "generate": ["records"],
    "measure_loss": ["records"],
    # What only `grpo` uses reaches this stage as a hash in its targets: see stages/prepare.py.
    "train_lora": ["lm/backends", "lm/training/reward.py", "records", "runner"],
    "report": ["lm", "mutants", "records"],
}
"""Code that a stage imports, but whose behaviour cannot reach its outputs."""


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("suitesmith", cache_dir=None)


def file_of(module):
    path = LIB.joinpath(*module.split(".")[1:])
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).relative_to(LIB)


def within(file, parts):
    return any(file.is_relative_to(part) for part in parts)


def imported_files(graph, stage):
    todo = []
    for node in ast.walk(ast.parse((ROOT / "stages" / f"{stage}.py").read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("suitesmith"):
            children = [f"{node.module}.{alias.name}" for alias in node.names]
            todo += [child if child in graph.modules else node.module for child in children]
    found = set()
    while todo:
        file = file_of(module := todo.pop())
        if file not in found and not within(file, PLUMBING):
            found.add(file)
            if within(file, declared_code(stage)) or not within(file, UNUSED.get(stage, [])):
                todo += graph.find_modules_directly_imported_by(module)
    return found


def declared_code(stage):
    return [dep[7:] for dep in STAGES[stage]["deps"] if dep.startswith("${lib}/")]


def test_every_script_is_a_stage():
    assert {path.stem for path in (ROOT / "stages").glob("*.py")} == set(STAGES)
    for name, stage in STAGES.items():
        assert f"stages/{name}.py" in stage["deps"]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_the_code_that_it_imports(graph, stage):
    files, declared = imported_files(graph, stage), declared_code(stage)
    known = declared + UNUSED.get(stage, [])
    assert not sorted(str(file) for file in files if not within(file, known))
    # The guest is loaded by path, and `prepare` hashes the reward without importing it.
    loaded = {"guest", "lm/training/reward.py"} if "runner" in declared else set()
    assert not [dep for dep in set(declared) - loaded if not any(within(f, [dep]) for f in files)]
    assert ("guest" in declared) == ("runner" in declared)


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_lists_the_settings_that_its_script_reads(stage):
    script = (ROOT / "stages" / f"{stage}.py").read_text()
    sections = yaml.safe_load((ROOT / "params.yaml").read_text())
    read = set(re.findall(r"settings\.(\w+)", script)) & set(sections)
    read |= {"sandbox"} if "stage.each" in script else set()
    read |= {"train", "adapters"} if "settings.training(" in script else set()
    declared = {key.partition(".")[0] for key in STAGES[stage].get("params", [])}
    reaches_it_as_a_file = {
        "harvest": {"synthesis"},
        "corpus": {"synthesis"},
        "train_lora": {"sandbox"},
        "select_checkpoint": {"adapters"},
    }
    assert read - {"workers"} - reaches_it_as_a_file.get(stage, set()) <= declared


@pytest.mark.parametrize("profile", ["methods2test", "repo_smith"])
def test_stages_read_dvc_yaml_as_dvc_does(checkout, monkeypatch, profile):
    monkeypatch.chdir(checkout.root)
    params.choose([f"profile={profile}"])
    values = params.read_params()
    with Repo() as repo:
        repo.index.check_graph()
        stages = repo.index.stages
    for stage in stages:
        script, _, key = stage.name.partition("@")
        inputs, outputs, keys = declared_by_us(script, key, values)
        assert set(inputs) == {Path(dep.def_path) for dep in stage.deps if dep not in stage.params}
        assert set(outputs) == {Path(out.def_path) for out in stage.outs}
        assert set(keys) == {key for dep in stage.params for key in dep.params}

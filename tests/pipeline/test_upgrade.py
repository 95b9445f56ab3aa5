"""Workspaces that each release made and ran, brought up to this version."""

import io
import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import msgspec
import pytest

from suitesmith.dependencies import LIBRARY
from suitesmith.lm.adapters import read_adapter
from suitesmith.pipeline import params
from suitesmith.pipeline.runs import finished_run
from suitesmith.pipeline.settings import to_settings
from suitesmith.pipeline.summary import read, read_funnels, summary
from suitesmith.records.manifest import Manifest

ROOT = Path(__file__).parents[2]
LATEST = "2995f12"
RELEASES = ["175758f", LATEST]
SUITESMITH = [sys.executable, "-m", "suitesmith"]
ROWS = [
    {
        "id": name,
        "function": name,
        "source": f"def {name}(x):\n    return x {operator} 2\n",
        "reply": f"from solution import {name}\n\ndef test_it():\n    assert {name}(3) == 6\n",
    }
    for name, operator in [("double", "*"), ("square", "**")]
]


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks the release, commit {request.param}")
    folder = tmp_path_factory.mktemp(request.param)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture
def old(release, tmp_path, workspace_at):
    """A workspace in which the release is still what runs."""
    (tmp_path / "study").mkdir()
    workspace = workspace_at(tmp_path / "study")
    workspace.env |= {"PYTHONPATH": str(release / "src"), "SUITESMITH_CACHE": str(tmp_path / "old")}
    workspace.run(*SUITESMITH, "init", ".")
    return workspace


def install_this_version(workspace):
    """As pip does, it takes the place of the library that `lib` points at."""
    workspace.env["PYTHONPATH"] = str(LIBRARY.parent)
    (workspace / "lib").unlink()
    (workspace / "lib").symlink_to(LIBRARY)


def contents(workspace, *folders):
    files = (file for name in folders for file in (workspace / name).rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in files}


def settings_of(workspace):
    return to_settings(params.parse((workspace / "params.yaml").read_text()))


def upgrade_and_check(workspace, monkeypatch, arm):
    workspace.commit()
    workspace.run("git", "tag", "before")
    install_this_version(workspace)
    stored = contents(workspace, "data", "models", "metrics", "conf/prompts", ".git/refs/exps")
    settings = settings_of(workspace)

    workspace.run(*SUITESMITH, "init", "--upgrade", ".")

    assert stored.items() <= contents(workspace, ".").items()
    assert settings_of(workspace) == settings
    monkeypatch.chdir(workspace.root)
    assert arm in finished_run(Path()).arms
    assert arm in summary(settings, {})
    assert read_funnels() or not settings.adapters
    for path in (workspace / "data/manifests").iterdir():
        assert msgspec.to_builtins(read(path, Manifest)).keys() >= workspace.json(path).keys()
    for folder in (workspace / "models/adapters").glob("*/seed-*"):
        assert read_adapter(folder).rank == 16

    pool = workspace.rows("data/pool/test.jsonl")
    assert "stats" in workspace.ran(workspace.dvc("repro"))
    assert [row["id"] for row in workspace.rows("data/pool/test.jsonl")] == [r["id"] for r in pool]
    assert arm in workspace.run(*SUITESMITH, "compare", "before")


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, indirect=True)
def test_a_replay_survives_the_upgrade(old, monkeypatch):
    (old / "replies.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    lean = ["harness.levels=[study]", "mutants.cosmic_ray=false", "~arms.no_model"]
    old.pipeline("replay", "pool.frozen.path=replies.jsonl", "stats.contrasts=[]", *lean)
    manifest = shutil.copy(old / "data/manifests/stats.json", old.root.parent)
    upgrade_and_check(old, monkeypatch, "recorded")
    assert not old.ran(old.pipeline("--manifest", manifest))


@pytest.mark.slow
def test_a_trained_adapter_and_an_experiment_survive_the_upgrade(old, monkeypatch):
    old.pipeline("smoke")
    old.commit()
    old.dvc("exp", "run", "--temp", "--name", "reseeded", "-Sprofile=smoke", "-Sstats.seed=1")
    assert (old / "models/adapters/lora/seed-0").exists()
    upgrade_and_check(old, monkeypatch, "adapter")
    assert "adapter" in old.run(*SUITESMITH, "compare", "reseeded")


@pytest.mark.parametrize("release", [LATEST], indirect=True)
def test_an_outdated_workspace_says_so_however_it_is_run(old):
    old.dvc("repro", "pin_model@none")
    install_this_version(old)
    assert "init --upgrade" in old.pipeline(status=2)
    assert "init --upgrade" in old.run(sys.executable, "stages/filter_vacuous.py", status=2)
    output = old.dvc("repro", status=255)
    assert "init --upgrade" in output
    assert "Traceback" not in output


def test_edits_are_named_and_none_is_lost(old, release):
    def composed(*overrides):
        """In a new process, since Hydra loads a workspace's plugin only once."""
        code = "import sys, suitesmith.pipeline.params as p; print(p.compose(sys.argv[1:]))"
        return to_settings(params.parse(old.run(sys.executable, "-c", code, *overrides)))

    def append(name, text):
        (old / name).write_text((old / name).read_text() + text)
        return (old / name).read_text()

    stage = append("stages/mutate.py", "# Mine.\n")
    prompt = append("conf/prompts/zero.toml", "# Mine.\n")
    append("dvc.yaml", "  mine:\n    cmd: echo mine\n")
    append("conf/config.yaml", "# My note.\n")
    old.dvc("remote", "add", "store", "../store")
    (old / "conf/tuning/study_dpo.yaml").unlink()
    (old / "stages/own.py").write_text("print('mine')\n")
    windows = (old / "stages/score.py").read_bytes().replace(b"\n", b"\r\n")
    (old / "stages/score.py").write_bytes(windows)
    old.pipeline("--compose", "train.lora.rank=4", "arms.zero.prompt=few")
    before = composed()
    old.env["PYTHONPATH"] = str(LIBRARY.parent)  # A new environment, so `lib` leads elsewhere.

    said = old.run(*SUITESMITH, "init", "--upgrade", ".")

    # The script has not changed since the latest release, so there the edit stands.
    kept = "stages/mutate.py" if release.name.startswith(LATEST) else "edited-1/stages/mutate.py"
    assert kept in said
    assert all(name in said for name in ("dvc.yaml", "conf/prompts/zero.toml", ".dvc/config"))
    assert "score.py" not in said
    assert (old / kept).read_text() == stage
    assert (old / "conf/prompts/zero.toml").read_text() == prompt
    assert "# My note." in (old / "conf/config.yaml").read_text()
    assert (old / "stages/own.py").exists()
    assert not (old / "conf/tuning/study_dpo.yaml").exists()
    assert (old / "lib").resolve() == LIBRARY.resolve()
    assert {"mine", "hash_code"} <= set(old.dvc("stage", "list", "--name-only").split())
    assert (settings_of(old).train.lora.rank, settings_of(old).arms["zero"].prompt) == (4, "few")
    assert composed() == before
    own = composed("+adapters.lora.prompt=few", "backend.retries=9", "pool.imports=[numpy]")
    assert own.inputs.prompts == "conf/prompts/few.toml"
    assert "up to date" in old.run(*SUITESMITH, "init", "--upgrade", ".")


@pytest.mark.parametrize("release", [LATEST], indirect=True)
def test_a_file_that_cannot_be_read_stops_the_upgrade_before_any_change(old, tmp_path):
    (old / "params.yaml").write_text("train: [unclosed\n")
    install_this_version(old)
    shutil.rmtree(old / ".git")
    before = contents(old, ".")
    assert "params.yaml" in old.run(*SUITESMITH, "init", "--upgrade", ".", status=2)
    assert contents(old, ".") == before
    assert "not a workspace" in old.run(*SUITESMITH, "init", "--upgrade", tmp_path, status=2)

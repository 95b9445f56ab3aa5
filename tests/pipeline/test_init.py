import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from suitesmith.cli import main

ROOT = Path(__file__).parents[2]
ROWS = [
    {
        "id": name,
        "function": name,
        "source": f"def {name}(x):\n    return x {operator} 2\n",
        "reply": f"from solution import {name}\n\ndef test_it():\n    assert {name}(3) == 6\n",
    }
    for name, operator in [("double", "*"), ("square", "**")]
]


def test_init_refuses_a_folder_that_is_not_empty(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["init", str(tmp_path)]) == 2
    assert "not empty" in capsys.readouterr().err
    assert main(["init", str(tmp_path / "notes.txt")]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_init_commits_a_workspace_that_dvc_can_run(tmp_path, workspace_at):
    assert main(["init", str(tmp_path / "a study")]) == 0
    workspace = workspace_at(tmp_path / "a study")
    assert workspace.run("git", "status", "--porcelain") == ""
    assert workspace.dvc("config", "core.analytics").strip() == "false"
    output = workspace.dvc("exp", "run", "--temp", "--name", "first", "pin_model@none")
    assert workspace.ran(output) == {"hash_code", "pin_model@none"}
    assert "first" in workspace.dvc("exp", "show", "--md", "--drop", ".*", "--keep", "Experiment")
    workspace.dvc("exp", "branch", "first", "kept")
    assert workspace.run("git", "ls-tree", "kept", "lib").startswith("120000")  # Still a link.


@pytest.mark.slow
def test_a_wheel_runs_the_pipeline_and_an_upgrade_reruns_what_it_touches(tmp_path, workspace_at):
    source, python = tmp_path / "source", tmp_path / "an env" / "bin" / "python"
    ignored = shutil.ignore_patterns(".venv", ".git", "cache", "data", "models", "__pycache__")
    shutil.copytree(ROOT, source, ignore=ignored)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
    # The new environment borrows this one's libraries, which would take minutes to install.
    [packages] = python.parents[1].glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--ignore-installed", source]

    subprocess.run(install, check=True)
    subprocess.run([python.with_name("suitesmith"), "init", tmp_path / "study"], check=True)
    workspace = workspace_at(tmp_path / "study")
    assert (workspace / "lib").resolve() == (packages / "suitesmith").resolve()
    (workspace / "replies.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    workspace.commit()
    overrides = ["profile=replay", "pool.frozen.path=replies.jsonl", "harness.levels=[study]"]
    workspace.dvc("exp", "run", "--temp", "--name", "first", *(f"-S{each}" for each in overrides))
    workspace.dvc("exp", "apply", "first")
    recorded = workspace.json("metrics/summary.json")["recorded"]
    assert (recorded["validity"], recorded["grounded_validity"]) == (0.5, 1)

    with (source / "src/suitesmith/analysis/stats/paired.py").open("a") as file:
        file.write("# A new release.\n")
    subprocess.run(install, check=True)
    assert workspace.ran(workspace.dvc("repro")) == {"hash_code", "stats", "report"}

"""Experiments, clones and interruptions, each with real reruns."""

import json
import os
import signal
import sys
import time

import pytest

pytestmark = pytest.mark.slow

SMOKE = ["-S", "profile=smoke"]
SEEDED = ["adapter/seed-0", "adapter/seed-1"]
TIMED = ("data/manifests", "data/report", "data/hash_code.manifest.json", "metrics/timings.json")


def outputs(workspace, folders=("data", "models", "metrics")):
    files = (file for name in folders for file in (workspace / name).rglob("*") if file.is_file())
    named = {file.relative_to(workspace.root).as_posix(): file for file in files}
    return {name: file.read_bytes() for name, file in named.items() if not name.startswith(TIMED)}


def differing(ours, theirs):
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def test_an_experiment_reruns_only_what_its_override_reaches(smoke_copy):
    overrides = ["-S", "train.lora.rank=8", "-S", "train.seeds=[0,1]"]
    ran = smoke_copy.ran(smoke_copy.dvc("exp", "run", "--name", "rank-8", *SMOKE, *overrides))
    adapter = {f"{stage}@adapter" for stage in ("generate", "oracle_fill", "score")}
    assert ran == {"train_lora@lora", "select_checkpoint@lora", *adapter, "stats", "report"}
    assert smoke_copy.json("models/adapters/lora/seed-1/adapter_config.json")["r"] == 8
    assert smoke_copy.json("metrics/stats.json")["spreads"]["adapter"]["arms"] == SEEDED
    shown = smoke_copy.dvc("exp", "show", "--only-changed", "--csv")
    assert "rank-8" in shown
    assert "train.lora.rank" in shown
    assert "adapter.deviation_of_seeds" in smoke_copy.dvc("metrics", "diff", "HEAD", "rank-8")


def test_queued_experiments_run_their_own_code_and_reuse_the_rest(smoke_copy):
    code = smoke_copy / "src/suitesmith/analysis/stats/summary.py"
    original = code.read_text()
    code.write_text(original + "\n\nheadline_figures = lambda s: {'seed': s.settings.seed}\n")
    smoke_copy.dvc("exp", "run", "--queue", "--name", "sweep", *SMOKE, "-S", "stats.seed=1,2")
    code.write_text(original)
    output = smoke_copy.dvc("exp", "run", "--run-all")
    assert smoke_copy.ran(output) == {"hash_code", "stats", "report"}
    diff = json.loads(smoke_copy.dvc("metrics", "diff", "sweep-1", "sweep-2", "--json"))
    assert diff["metrics/summary.json"] == {"seed": {"old": 1, "new": 2, "diff": 1}}


def test_a_manifest_gives_a_second_clone_the_same_bytes(smoke, tmp_path):
    manifest = smoke.json("data/manifests/stats.json")
    manifest["settings"]["workers"] = 1
    (path := tmp_path / "manifest.json").write_text(json.dumps(manifest))
    second = smoke.clone(tmp_path / "second")
    second.run("git", "checkout", "--quiet", manifest["commit"])
    second.env["SUITESMITH_CACHE"] = str(tmp_path / "cold")
    second.pipeline("--manifest", path)
    assert not differing(outputs(smoke), outputs(second))


def test_results_travel_to_a_clone_with_no_model(smoke_copy, tmp_path):
    smoke_copy.dvc("remote", "add", "--default", "folder", tmp_path / "remote")
    smoke_copy.commit()
    smoke_copy.dvc("push")
    second = smoke_copy.clone(tmp_path / "second")
    second.env |= {
        "SUITESMITH_CACHE": str(tmp_path / "cold"),
        "HF_HOME": str(tmp_path / "no-models"),
        "HF_HUB_OFFLINE": "1",
    }
    second.dvc("pull")
    assert not second.stale()
    ran = second.ran(second.dvc("repro", "--force", "--single-item", "score", "stats"))
    assert {stage.partition("@")[0] for stage in ran} == {"score", "stats"}
    assert not differing(outputs(smoke_copy), outputs(second))
    task = second.rows("data/pool/test.jsonl")[0]
    assert task["function"] in second.run(sys.executable, "-m", "suitesmith", "demo", task["id"])


def test_training_resumes_after_dvc_is_killed(smoke_copy, tmp_path):
    smoke_copy.pipeline("--compose", "smoke", "train.accumulation=1", "train.epochs=2")
    unbroken = smoke_copy.copy(tmp_path / "unbroken")
    unbroken.dvc("repro", "train_lora")

    cache = tmp_path / "cache"
    smoke_copy.env["SUITESMITH_CACHE"] = str(cache)
    argv = [sys.executable, "-m", "dvc", "repro", "train_lora"]
    with smoke_copy.start(*argv, start_new_session=True) as process:
        while not list(cache.glob("training/*/progress.json")):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (smoke_copy / "models/checkpoints/lora").exists()

    assert "resuming after step" in smoke_copy.dvc("repro", "train_lora")
    folders = ["models/checkpoints", "metrics/plots/loss"]
    assert not differing(outputs(unbroken, folders), outputs(smoke_copy, folders))


@pytest.mark.parametrize("method", ["trace", "grpo"])
def test_only_grpo_ties_training_to_the_harness(smoke_copy, method):
    smoke_copy.pipeline("--compose", "smoke", f"method={method}")
    smoke_copy.dvc("repro", "prepare")
    before = outputs(smoke_copy, ["data/targets"])
    with (smoke_copy / "src/suitesmith/grade/study.py").open("a") as file:
        file.write("# An edit.\n")
    smoke_copy.dvc("repro", "prepare")
    changed = differing(before, outputs(smoke_copy, ["data/targets"]))
    assert changed == (["data/targets/lora/method.json"] if method == "grpo" else [])

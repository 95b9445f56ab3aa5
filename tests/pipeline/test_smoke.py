"""One real run of the whole graph, and what DVC makes of changes to it."""

import hashlib
import json
import re
from contextlib import contextmanager

import pytest
import yaml

ARMS = ["zero", "few", "style", "calls", "adapter", "no_model"]


def each_arm(*stages):
    return {f"{stage}@{arm}" for stage in stages for arm in ARMS}


@contextmanager
def edited(path, change):
    before = path.read_text()
    path.write_text(change(before))
    try:
        yield
    finally:
        path.write_text(before)


def test_every_arm_has_plain_headline_figures(smoke):
    summary = smoke.json("metrics/summary.json")
    assert list(summary) == ARMS
    for figures in summary.values():
        assert {"grounded_score", "score_at_study", "score_at_search"} <= set(figures)
        assert "cosmic_ray_score" in figures
        assert all(isinstance(value, int | float) for value in figures.values())
    assert {arm for arm in ARMS if "validity" not in summary[arm]} == {"calls", "no_model"}
    assert summary["no_model"]["grounded_score"] == 0
    assert summary["no_model"]["score_at_search"] > 0.5


def test_every_model_arm_begins_with_the_prefill(smoke):
    for arm in "zero", "few", "style":
        for row in smoke.rows(f"data/replies/{arm}/seed-0/replies.jsonl"):
            assert re.match(r"```python\nfrom solution import \w+\n\n\ndef test_", row["reply"])
            assert row["tokens"] > 0


def test_a_second_run_does_nothing_and_still_prints_the_tables(smoke):
    output = smoke.pipeline("smoke")
    assert not smoke.ran(output)
    assert output.count("Paired differences") == smoke.output.count("Paired differences") == 1
    assert "seconds per suite" in output
    assert smoke.run("git", "status", "--porcelain") == ""


def test_every_stage_has_a_true_manifest(smoke):
    commit = smoke.run("git", "rev-parse", "HEAD~").strip()
    for stage in smoke.ran(smoke.output) - {"report", "hash_code"}:
        manifest = smoke.json(f"data/manifests/{stage}.json")
        assert (manifest["commit"], manifest["dirty"]) == (commit, False)
        assert manifest["settings"]["profile"] == "smoke"
        assert manifest["outputs"]
        for path, digest in (manifest["inputs"] | manifest["outputs"]).items():
            if (smoke / path).is_file():
                assert hashlib.sha256((smoke / path).read_bytes()).hexdigest() == digest
    trained = smoke.json("data/manifests/train_lora@lora.json")
    assert re.fullmatch("[0-9a-f]{40}", trained["revision"])
    assert (trained["seeds"], list(trained["licences"])) == ([0], ["MIT"])
    assert trained["params"]["train"]["lora"]["rank"] == 16
    assert "torch" in trained["versions"]
    assert "src/suitesmith/lm/training/train.py" in trained["inputs"]


def test_the_funnel_adds_up(smoke):
    stages = ["corpus", "filter_vacuous", "curate_stageA", "curate_stageB", "curate_stageC"]
    kept = None
    for stage in stages:
        funnel = smoke.json(f"metrics/funnel/{stage}.json")
        assert kept in (None, funnel["read"])
        kept = len(smoke.rows(f"data/{stage}/rows.jsonl"))
        assert kept == funnel["kept"] == funnel["read"] - sum(funnel["dropped"].values())


def test_the_report_and_cards_are_written(smoke):
    assert "no_model" in (smoke / "data/report/index.html").read_text()
    for card in "adapters/lora", "curated":
        assert "--manifest" in (smoke / f"data/report/cards/{card}/README.md").read_text()


def test_dvc_plots_the_curves_and_the_arms(smoke, tmp_path):
    plots = json.loads(smoke.dvc("plots", "show", "--json", "--out", tmp_path))
    assert not plots.get("errors")
    assert set(plots["data"]) == {
        "metrics/plots/arms.json",
        "metrics/plots/dev/lora/seed-0.json",
        "metrics/plots/loss/lora/seed-0.json",
    }


@pytest.mark.parametrize(
    ("key", "value", "stages"),
    [
        ("train.lora.rank", 8, {"train_lora@lora"}),
        ("train.seeds", [0, 1], {"train_lora@lora"}),
        ("train.method", "dpo", {"prepare@lora", "train_lora@lora"}),
        ("stats.level", "study", {"stats"}),
        ("stage_b.sample", 12, {"curate_stageB"}),
        ("mutants.catalogue", "default", {"mutate"}),
        ("harness.seed", 1, each_arm("oracle_fill")),
        ("arms.few.prompt", "style", {"generate@few", "oracle_fill@few", "stats"}),
        ("workers", 1, set()),
        ("executor", "ray", set()),
    ],
)
def test_a_setting_invalidates_exactly_its_stages(smoke, key, value, stages):
    def change(text):
        node = tree = yaml.safe_load(text)
        *parents, last = key.split(".")
        for parent in parents:
            node = node[parent]
        node[last] = value
        return yaml.safe_dump(tree)

    with edited(smoke / "params.yaml", change):
        assert smoke.stale() == stages


@pytest.mark.parametrize(
    ("path", "stages"),
    [
        ("src/suitesmith/analysis/stats/paired.py", {"stats"}),
        ("src/suitesmith/cli/score.py", set()),
        ("stages/curate_stageA.py", {"curate_stageA"}),
        ("conf/prompts/style.toml", {"generate@style"}),
    ],
)
def test_a_source_file_invalidates_exactly_its_stages(smoke_copy, path, stages):
    with edited(smoke_copy / path, lambda text: text + "# An edit.\n"):
        smoke_copy.dvc("repro", "hash_code")
        assert smoke_copy.stale() == stages

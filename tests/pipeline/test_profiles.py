"""Each of the other profiles, end to end, on public samples or at a tiny size."""

import json

import pytest

pytestmark = pytest.mark.slow

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BRIEF = ["train.checkpoints=1", "train.lora.layers=2", "decoding.max_new_tokens=24"]


def test_replay_gives_the_recorded_score(checkout, shared_file):
    replies = shared_file("study_replay.jsonl")
    checkout.env["HF_HUB_OFFLINE"] = "1"
    checkout.pipeline("replay", f"pool.frozen.path={replies}", "harness.levels=[study]")
    recorded = checkout.json("metrics/summary.json")["recorded"]
    assert round(recorded["grounded_score"], 3) == 0.598
    assert round(recorded["validity"] * 66) == 28
    assert round(recorded["grounded_validity"] * 66) == 45


def test_study_runs_on_kodcode_with_a_small_model(checkout, shared_file, shared_rows, tmp_path):
    rows = sorted(shared_rows("study_replay.jsonl"), key=lambda row: len(row["source"]))[:4]
    splits = ["dev", "test", "test", "test"]
    lines = [json.dumps(row | {"split": split}) for row, split in zip(rows, splits, strict=True)]
    (pool := tmp_path / "pool.jsonl").write_text("\n".join(lines))
    output = checkout.pipeline(
        "study",
        f"pool.frozen.path={pool}",
        f"corpus.sources.0.path={shared_file('kodcode.jsonl')}",
        "corpus.sources.0.where.subset=null",
        f"models.base.name={SMALL_MODEL}",
        "backend.dtype=auto",
        "~models.published",  # It belongs to another base.
        "~arms.published",
        "adapters.top4k.train.max_examples=1",
        "train.max_examples=2",
        "harness.levels=[study]",
        *BRIEF,
    )
    assert "44,527" in output
    assert checkout.json("metrics/funnel/corpus.json")["kept"] == 232
    assert checkout.json("metrics/funnel/curate_stageC.json")["dropped"]["near_duplicate"] > 10
    assert checkout.json("data/manifests/train_lora@top12k.json")["licences"] == {"CC-BY-NC-4.0": 2}
    assert {"top4k", "top12k", "top12k_style"} <= set(checkout.json("metrics/summary.json"))


def test_methods2test_trains_under_each_mode(checkout, shared_rows, tmp_path):
    rows = shared_rows("methods2test.jsonl")
    short = sorted(rows, key=lambda row: len(row["source"] + row["target"]))[:40]
    (sample := tmp_path / "sample.jsonl").write_text("\n".join(map(json.dumps, short)))
    checkout.pipeline(
        "methods2test", f"corpus.sources.0.path={sample}", "train.max_examples=8", *BRIEF
    )
    exported = {path.name for path in (checkout / "data/export/filter_vacuous").iterdir()}
    assert exported == {"train.parquet", "validation.parquet", "test.parquet"}
    targets = {
        mode: checkout.rows(f"data/targets/{mode}/targets.jsonl")
        for mode in ("drop", "downweight", "unfiltered")
    }
    light = {row["id"] for row in targets["downweight"] if row.get("weight", 1) < 1}
    assert light
    assert light <= {row["id"] for row in targets["unfiltered"]}
    assert light.isdisjoint(row["id"] for row in targets["drop"])
    for figures in checkout.json("metrics/summary.json").values():
        assert {"validation_loss", "parses", "vacuous"} <= set(figures)


def test_repo_smith_carries_synthesized_files_through_to_stats(checkout, tmp_path):
    def repositories(**modules):
        for name, source in modules.items():
            (tmp_path / "repos" / name).mkdir(parents=True)
            (tmp_path / "repos" / name / f"{name}.py").write_text(source)
        return ",".join(f"{{kind:local,path:{tmp_path / 'repos' / name}}}" for name in modules)

    taught = repositories(
        adding="def add(a, b):\n    return a + b\n",
        doubling="def double(x):\n    return x * 2\n",
    )
    held_out = repositories(
        signs="def is_negative(n):\n    if n < 0:\n        return True\n    return False\n",
        words="def shout(text):\n    return text.upper() + '!' * 3\n",
        lists="def last(items):\n    return items[len(items) - 1] if items else None\n",
    )
    known = {
        "signs": "assert is_negative(-1)\n    assert not is_negative(0)",
        "words": "assert shout('a') == 'A!!!'",
        "lists": "assert last([1, 2]) == 2",
    }
    replies = [
        {"id": f"{name}:{name}.py", "reply": f"from {name} import *\ndef test_it():\n    {body}\n"}
        for name, body in known.items()
    ]
    (checkout / "known.jsonl").write_text("\n".join(map(json.dumps, replies)))
    checkout.pipeline(
        "repo_smith",
        "+arms.known={weights:known.jsonl,prompt:file}",
        f"synthesis.repos.repositories=[{taught}]",
        f"synthesis.repos.held_out=[{held_out}]",
        "synthesis.repos.min_mutants=1",
        "synthesis.repos.loop.rounds=1",
        "synthesis.repos.loop.decoding.max_new_tokens=48",
        f"models.teacher.name={SMALL_MODEL}",
        f"models.base.name={SMALL_MODEL}",
        "pool.filters=[length,cap]",
        "pool.reserve=2",
        *BRIEF,
    )
    assert checkout.json("metrics/synthesis/repos.json")["funnel"]["kept"]
    summary = checkout.json("metrics/summary.json")
    assert {"pass_rate", "branch_coverage", "file_mutation_score"} <= set(summary["student"])
    assert summary["known"]["pass_rate"] == summary["known"]["branch_coverage"] == 1
    assert summary["known"]["grounded_score"] == summary["known"]["file_mutation_score"] > 0.5
    cache = checkout.run("printenv", "SUITESMITH_CACHE").strip()
    assert cache not in (checkout / "data/pool/test.jsonl").read_text()


def test_the_controls_are_scored_at_the_primary_level_with_no_model(checkout):
    arms = [
        f"+arms.{name}={{weights: models/none.json, prompt: zero, add: {name}}}"
        for name in ("blind", "search")
    ]
    contrasts = "stats.contrasts=[search - blind]"
    checkout.pipeline("replay", *arms, "harness.levels=[study,repair]", contrasts)
    summary = checkout.json("metrics/summary.json")
    assert 0 < summary["blind"]["score_at_repair"] < summary["search"]["grounded_score"]
    assert "validity" not in summary["blind"]  # It wrote no values.
    stats = checkout.json("metrics/stats.json")
    assert stats["primary"] in {contrast["metric"] for contrast in stats["contrasts"]}

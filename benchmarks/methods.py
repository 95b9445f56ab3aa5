"""Every training method through the pipeline, on one budget and one dev pool, as one table.

    python benchmarks/methods.py WORKSPACE

WORKSPACE is made if it is missing. Each method is a DVC experiment there, named after it, so the
base model's arms are computed once and an interrupted run goes on where it stopped. The functions
that are scored come from the dev split of the profile `calls`, whose test split is never read.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from suitesmith.analysis import wording
from suitesmith.analysis.stats import Stats
from suitesmith.cache import content_key
from suitesmith.lm.training.methods import METHODS
from suitesmith.pipeline import layout
from suitesmith.records.manifest import Manifest

ARM, ADAPTER, BASELINES = "adapter", "lora", ("zero", "padded")
POOL, SELECTING, SCORED = "dev_pool.jsonl", 2, 48
BUDGET = (
    "profile=calls",
    "pool=file",
    f"pool.frozen.path={POOL}",
    "corpus.sources=[{kind:suites,path:conf/model_written_suites.jsonl}]",
    "corpus.untested=[]",
    "stage_b.sample=80",
    "stage_c.overlap.embedding=null",
    "decoding.max_new_tokens=128",
    "train.max_examples=24",
    "train.epochs=1",
    "train.checkpoints=1",
    "stats.contrasts=[adapter - zero, adapter - padded, adapter - calls, calls - zero]",
)
HEADER = (
    "| Method | Grounded score | Minus `zero` | Minus `padded` "
    "| Examples | Seconds to prepare and train |\n" + "|---" * 6 + "|"
)


def run(*words, cwd=None):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    subprocess.run(words, cwd=cwd, env=environment, stdout=sys.stderr, check=True)


def read(path, kind):
    return msgspec.json.decode(path.read_bytes(), type=kind)


def shown(estimate, *, sign=False):
    mean = wording.signed(estimate.mean) if sign else f"{estimate.mean:.3f}"
    return f"{mean} {wording.interval(estimate, sign=sign)}"


def row(method, workspace):
    stats = read(workspace / layout.STATS, Stats)
    differences = {
        contrast.baseline: contrast.difference
        for contrast in stats.contrasts
        if (contrast.arm, contrast.metric) == (ARM, stats.primary)
    }
    prepared, trained = (
        read(workspace / layout.manifest(f"{stage}@{ADAPTER}"), Manifest)
        for stage in ("prepare", "train_lora")
    )
    cells = [
        f"`{method}`",
        shown(stats.arms[ARM].metrics[stats.primary]),
        *(shown(differences[baseline], sign=True) for baseline in BASELINES),
        trained.notes["examples"],
        f"{prepared.seconds + trained.seconds:.0f}",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def controls(workspace):
    stats = read(workspace / layout.STATS, Stats)
    scores = {name: arm.metrics[stats.primary] for name, arm in stats.arms.items() if name != ARM}
    return [f"| `{name}`, untrained | {shown(score)} | | | | |" for name, score in scores.items()]


def freeze_dev_split(workspace):
    """Make a pool of the profile's dev functions: a few to select on, and the rest to score."""
    run(sys.executable, "-m", "suitesmith.pipeline", "--compose", "calls", cwd=workspace)
    run("dvc", "repro", "harvest", cwd=workspace)
    rows = [*map(json.loads, (workspace / layout.DEV).read_bytes().splitlines())]
    selecting = [row | {"split": "dev"} for row in rows[:SELECTING]]
    families = {row["family"] for row in selecting}
    scored = [row | {"split": "test"} for row in rows if row["family"] not in families]
    lines = (json.dumps(row) + "\n" for row in [*selecting, *scored[:SCORED]])
    (workspace / POOL).write_text("".join(lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--methods", nargs="+", default=[*METHODS, "grpo_calls"])
    parser.add_argument("-S", dest="overrides", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    if not args.workspace.exists():
        run("suitesmith", "init", args.workspace)
    if not (args.workspace / POOL).exists():
        freeze_dev_split(args.workspace)
    # A second run would find the training cached, and report a time that is not its cost.
    kept = args.workspace / ".git" / "methods.json"
    rows = read(kept, dict) if kept.exists() else {}
    table = [HEADER]
    for method in args.methods:
        settings = [f"method={method}", *BUDGET, *args.overrides]
        if (key := " ".join(settings)) not in rows:
            name = f"{method}-{content_key(key)[:6]}"
            options = [word for setting in settings for word in ("-S", setting)]
            try:
                run("dvc", "exp", "run", "--name", name, *options, cwd=args.workspace)
            except subprocess.CalledProcessError:
                table.append(f"| `{method}` | failed; see the log |")
                continue
            rows[key] = row(method, args.workspace)
            kept.write_text(json.dumps(rows))
        table.append(rows[key])
    print("\n".join([*table, *controls(args.workspace)]))


if __name__ == "__main__":
    main()

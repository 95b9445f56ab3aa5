"""Every training method through the pipeline, as one table.

    python benchmarks/methods.py WORKSPACE --size calls

WORKSPACE is made if it is missing. Each method is a DVC experiment there, named after it, so the
base model's arms are computed once and an interrupted run goes on where it stopped.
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

ARM, ADAPTER, BASELINES = "adapter", "lora", ("zero", "calls")
ONLY_THE_TABLE = (
    "harness.levels=[repair]",
    "mutants.cosmic_ray=false",
    "stats.contrasts=[adapter - zero, adapter - calls]",
)
HEADER = (
    "| method | grounded score | against zero-shot | against untrained calls "
    "| dev: best, base | examples | tokens | preparing, s | training, s |\n" + "|---" * 9 + "|"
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
    dev = read(workspace / layout.SELECTIONS / f"{ADAPTER}.json", dict)["seed-0"]
    prepared, trained = (
        read(workspace / layout.manifest(f"{stage}@{ADAPTER}"), Manifest)
        for stage in ("prepare", "train_lora")
    )
    cells = [
        f"`{method}`",
        shown(stats.arms[ARM].metrics[stats.primary]),
        *(shown(differences[baseline], sign=True) for baseline in BASELINES),
        f"{dev['best']:.3f}, {dev['base']:.3f}",
        trained.notes["examples"],
        f"{trained.notes['tokens']:,}",
        f"{prepared.seconds:.0f}",
        f"{trained.seconds:.0f}",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--size", choices=["smoke", "calls"], default="calls")
    parser.add_argument("--methods", nargs="+", default=[*METHODS, "grpo_calls"])
    parser.add_argument("-S", dest="overrides", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    if not args.workspace.exists():
        run("suitesmith", "init", args.workspace)
    # A second run would find the training cached, and report a time that is not its cost.
    kept = args.workspace / ".git" / "methods.json"
    rows = read(kept, dict) if kept.exists() else {}
    table = [HEADER]
    for method in args.methods:
        settings = [f"profile={args.size}", f"method={method}", *ONLY_THE_TABLE, *args.overrides]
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
    print("\n".join(table))


if __name__ == "__main__":
    main()

"""The vacuous filter's experiment on a sample of methods2test, with the references as an arm.

    python benchmarks/vacuous_filter.py DATA/methods2test.jsonl WORKSPACE

WORKSPACE is made if it is missing. Shuffled repositories go to the training split until it holds
750 rows, then to validation until it holds 20, and the rest to the test split.
"""

import argparse
import json
import random
import sys
from collections import defaultdict
from pathlib import Path

from methods import run

SIZES = {"train": 750, "validation": 20, "test": float("inf")}
SETTINGS = (
    "corpus.sources.0.path=sample.jsonl",
    "+arms.references={weights:references.jsonl,prompt:plain}",
    "~losses",
    "+losses={}",
    "train.checkpoints=1",
    "train.lora.layers=8",
    "train.lora.dropout=0",
    "train.learning_rate=3e-4",
    "decoding.max_new_tokens=192",
    "stats.contrasts=[* - unfiltered]",
)


def divided(rows):
    repositories = defaultdict(list)
    for row in rows:
        repositories[row["id"].rpartition("_")[0]].append(row)
    order = sorted(repositories)
    random.Random(0).shuffle(order)
    splits = {name: [] for name in SIZES}
    for repository in order:
        name = next(name for name, size in SIZES.items() if len(splits[name]) < size)
        splits[name] += [row | {"split": name} for row in repositories[repository]]
    return splits


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    args = parser.parse_args()
    if not args.workspace.exists():
        run("suitesmith", "init", args.workspace)
    splits = divided(map(json.loads, args.sample.read_bytes().splitlines()))
    write(args.workspace / "sample.jsonl", (row for rows in splits.values() for row in rows))
    references = ({"id": row["id"], "reply": row["target"]} for row in splits["test"])
    write(args.workspace / "references.jsonl", references)
    pipeline = sys.executable, "-m", "suitesmith.pipeline", "methods2test"
    run(*pipeline, *SETTINGS, *args.overrides, cwd=args.workspace)


if __name__ == "__main__":
    main()

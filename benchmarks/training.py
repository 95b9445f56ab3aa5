"""Training throughput, and the share of a GRPO step that its reward takes.

    python benchmarks/training.py --examples 8

The rows are the curated ones of the last pipeline run, and the settings are in params.yaml.
"""

import argparse
import os
import tempfile
import time
from importlib import import_module
from pathlib import Path

import msgspec
from msgspec.structs import replace
from ruamel.yaml import YAML

from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.prepare import prepare
from suitesmith.lm.training.reward import MutationReward
from suitesmith.lm.training.settings import Training
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import pin
from suitesmith.records.example import Example
from suitesmith.records.jsonl import read_rows
from suitesmith.runner import run_each

ROOT = Path(__file__).parents[1]


def time_rewards():
    """A list that gains the seconds of every call of the reward."""
    spent, score = [], MutationReward.score

    def timed(*arguments):
        started = time.perf_counter()
        reward = score(*arguments)
        spent.append(time.perf_counter() - started)
        return reward

    MutationReward.score = timed
    return spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=Path, default=ROOT / "data/curate_stageC/rows.jsonl")
    parser.add_argument("--examples", type=int, default=8)
    args = parser.parse_args()
    params = YAML(typ="safe").load(ROOT / "params.yaml")
    del params["train"]["seeds"]
    training = replace(msgspec.convert(params["train"], Training), accumulation=1)
    backend = msgspec.convert(params["backend"], Backend)
    decoding = msgspec.convert(params["decoding"], Decoding)
    prompt = load_prompt(ROOT / "conf/prompts/zero.toml", prefill=params["prefill"])
    weights, rewards = pin(params["models"]["base"]["name"]), time_rewards()
    import_module("suitesmith.lm.training.trainers.trl")  # Takes seconds, which are not training.
    print("| method | tokens/s | seconds a step | share of the reward |\n|---|---|---|---|")
    for method in ("sft", "grpo"):
        rows = read_rows(args.rows, Example)
        given = (weights, prompt, backend, decoding, training.sampling, run_each)
        targets, _ = prepare(rows, method, *given, max_examples=args.examples)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["SUITESMITH_CACHE"] = scratch
            settings, out = replace(training, method=method), Path(scratch, "out")
            started = time.perf_counter()
            trained = train(targets, weights, prompt, settings, backend, decoding, out)
            took = time.perf_counter() - started
        share = f"{sum(rewards) / took:.1%}" if rewards else ""
        print(
            f"| `{method}` | {trained.tokens / took:.0f} | {took / trained.steps:.1f} | {share} |"
        )


if __name__ == "__main__":
    main()

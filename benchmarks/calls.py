"""Calls-only decoding on dev functions, with and without training on the model's own best calls.

    python benchmarks/calls.py data/pool/dev.jsonl --temperatures 0.7 1.0
    python benchmarks/calls.py data/pool/dev.jsonl --train data/curate_stageC/rows.jsonl

Scores are grounded scores at level `repair`. Intervals come from resampling families, and each
difference is from the first row. This is for choosing settings, so never give it the test split.
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from suitesmith.analysis import wording
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.paired import estimate
from suitesmith.grade.grading import grade
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.chat import Decoding
from suitesmith.lm.generate import generate
from suitesmith.lm.models import load_model
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.training.records import checkpoint_folder, target_for
from suitesmith.lm.training.settings import Lora, Sampling, Training
from suitesmith.lm.training.train import train
from suitesmith.lm.weights import pin, read_weights
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task
from suitesmith.runner import Runner

PROMPT = Path(__file__).parents[1] / "conf" / "prompts" / "calls.toml"


def scores_and_tokens(dev, weights, prompt, temperature):
    model = load_model(weights, Backend())
    replies = generate(dev, model, prompt, Decoding(temperature=temperature)).replies
    with Runner() as runner:
        pairs = zip(dev, replies, strict=True)
        scores = [grade(runner, task, r.reply, "repair", "study").score for task, r in pairs]
    return scores, fmean(reply.tokens for reply in replies)


def trained_adapter(args, weights, prompt, out):
    training = Training(
        method="best_calls",
        rounds=args.rounds,
        sampling=Sampling(samples=args.samples, temperature=prompt.calls.temperature),
        lora=Lora(layers=15),
        accumulation=4,
        learning_rate=args.learning_rate,
        final_learning_rate=1e-5,
        warmup_steps=2,
        checkpoints=1,
    )
    targets = map(target_for, islice(read_rows(args.train, Task), args.examples))
    trained = train(targets, weights, prompt, training, Backend(), Decoding(), out)
    return read_weights(checkpoint_folder(out, trained.steps))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt", type=Path, default=PROMPT)
    parser.add_argument("--temperatures", type=float, nargs="+", default=[0.0])
    parser.add_argument("--train", type=Path, help="functions from other families than dev's")
    parser.add_argument("--examples", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--samples", type=int, default=16)
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    args = parser.parse_args()
    dev, prompt = list(read_rows(args.dev, Task)), load_prompt(args.prompt)

    def shown(values, sign=False):
        found = estimate(values, [task.family for task in dev], StatsSettings())
        return f"{found.mean:{'+' * sign}.3f} {wording.interval(found, sign=sign)}"

    with TemporaryDirectory() as scratch:
        models = {"base": pin(args.model)}
        if args.train:
            models["adapter"] = trained_adapter(args, models["base"], prompt, Path(scratch))
            print(f"Sampling and training: {time.process_time():.0f} s of processor time\n")
        print("| Model | Temperature | Score | Difference | Tokens |\n" + "|---" * 5 + "|")
        first = None
        for name, weights in models.items():
            for temperature in args.temperatures:
                temperature = temperature or prompt.calls.temperature
                scores, tokens = scores_and_tokens(dev, weights, prompt, temperature)
                gains = first and shown([a - b for a, b in zip(scores, first, strict=True)], True)
                cells = [name, temperature, shown(scores), gains or "", round(tokens)]
                print("|", " | ".join(map(str, cells)), "|", flush=True)
                first = first or scores


if __name__ == "__main__":
    main()

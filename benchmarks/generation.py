"""Suites a minute from our decoder and from plain batched `generate`, in one run.

    python benchmarks/generation.py --functions 32

Both get the same model, prompts, batch size and token cap, and no cached reply. The functions are
the test split of the last pipeline run.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import torch

from suitesmith.lm.backends.draft import ReplyDraft
from suitesmith.lm.backends.settings import Backend
from suitesmith.lm.backends.torch import TorchEngine
from suitesmith.lm.chat import Decoding
from suitesmith.lm.prompts import load_prompt
from suitesmith.lm.tokens import ChatTokenizer
from suitesmith.lm.weights import pin
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task

ROOT = Path(__file__).parents[1]
PREFILL = "```python\nfrom $module import $function\n\n\ndef test_"


def plain_generate(model, tokens, prompts, batch_size, cap):
    written = []
    for start in range(0, len(prompts), batch_size):
        rows = {"input_ids": prompts[start : start + batch_size]}
        batch = tokens.tokenizer.pad(rows, padding_side="left", return_tensors="pt")
        output = model.generate(
            **batch.to(model.device),
            max_new_tokens=cap,
            do_sample=False,
            eos_token_id=list(tokens.stops),
            pad_token_id=tokens.tokenizer.pad_token_id,
        )
        written += output[:, batch.input_ids.shape[1] :].tolist()
    return written


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=Path, default=ROOT / "data/pool/test.jsonl")
    parser.add_argument("--functions", type=int, default=32)
    parser.add_argument("--prompts", nargs="+", default=["zero", "style"])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--max-new-tokens", type=int, default=160)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine and one thread")
    args = parser.parse_args()
    clock = time.process_time if args.cpu_time else time.perf_counter
    tasks = list(islice(read_rows(args.tasks, Task), args.functions))
    weights, decoding = pin(args.model), Decoding(max_new_tokens=args.max_new_tokens)
    engine, tokens = (
        TorchEngine(weights, Backend(batch_size=args.batch_size)),
        ChatTokenizer(weights),
    )
    print(f"{len(tasks)} functions, {engine.model.dtype}, {torch.get_num_threads()} threads\n")
    print(
        "| prompt | plain, suites/min | ours, suites/min | ratio | ours, tokens/s | same tokens |"
    )
    print("|---|---|---|---|---|---|")
    for name in args.prompts:
        prompt = load_prompt(ROOT / f"conf/prompts/{name}.toml", prefill=PREFILL)
        drafts = [ReplyDraft(prompt.request(task), decoding, tokens) for task in tasks]
        prompts = [draft.prompt for draft in drafts]
        started = clock()
        list(engine.write(sorted(drafts, key=lambda draft: -len(draft.prompt))))
        ours, started = clock() - started, clock()
        written = plain_generate(
            engine.model, tokens, prompts, args.batch_size, args.max_new_tokens
        )
        plain = clock() - started
        same = sum(w[: len(d.written)] == d.written for w, d in zip(written, drafts, strict=True))
        rate = sum(len(draft.written) for draft in drafts) / ours
        print(
            f"| {name} | {60 * len(tasks) / plain:.1f} | {60 * len(tasks) / ours:.1f} "
            f"| {plain / ours:.1f} | {rate:.0f} | {same} of {len(tasks)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

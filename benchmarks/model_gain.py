"""What does `write --draft calls` add to the search alone?

    python benchmarks/model_gain.py DATA/study_replay.jsonl ibm-granite/granite-4.0-350m
    python benchmarks/model_gain.py DATA/coverup_modules.csv MODEL --sample 8

Functions from a JSON Lines file are scored on the study's mutants, and CoverUp's modules on those
of the `default` catalogue. Both suites come from the same search, so the difference is the model's.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from statistics import mean

from coverup import modules_in, task_of
from pynguin_peer import paired

from suitesmith.mutants import mutate
from suitesmith.progress import track
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task
from suitesmith.runner import Runner, run_each
from suitesmith.synthesis.authoring import Author, ModelOptions
from suitesmith.write import WriteRequest
from suitesmith.write.searching import search_module
from suitesmith.write.suite import finish


def score(runner, searched, draft):
    task, written = searched.task, finish(runner, searched, draft)
    if task.project or not written.suite:
        return written.score
    verdicts = runner.run_mutants(task, written.suite, mutate(task.source, "study")).verdicts
    return mean(verdict.caught for verdict in verdicts.values())


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", type=Path)
    parser.add_argument("model")
    parser.add_argument("--sample", type=int, help="only the first so many")
    parser.add_argument("--max-tokens", type=int)
    args = parser.parse_args()
    if args.rows.suffix == ".csv":
        tasks = [task_of(row) for row in modules_in(args.rows)[: args.sample]]
    else:
        tasks = list(read_rows(args.rows, Task))[: args.sample]
    author = Author(ModelOptions(args.model, form="calls", max_tokens=args.max_tokens))
    with Runner() as runner:
        searches = [
            search_module(runner, task, WriteRequest(), progress=lambda _: None)
            for task in track(tasks, "searches", total=len(tasks))
        ]
        searches = [searched for searched in searches if searched.mutants]
        start = time.monotonic()
        drafts = author.draft(searches, partial(run_each, sandbox=runner.sandbox), runner.sandbox)
        seconds, alone, both = time.monotonic() - start, [], []
        for searched, draft in zip(searches, drafts, strict=True):
            alone.append(score(runner, searched, ""))
            both.append(score(runner, searched, draft.suite) if draft.suite else alone[-1])
            print(f"{searched.task.id}: {alone[-1]:.2f}, {both[-1]:.2f}; {draft.note}", flush=True)
    families = [searched.task.family or searched.task.id for searched in searches]
    print(f"\nSearch alone: {mean(alone):.3f}. With the model: {mean(both):.3f}.")
    print(f"Gain: {paired(both, alone, families)}")
    print(f"It was asked about {sum(bool(d.mutants) for d in drafts)}, for {seconds:.0f} s.")


if __name__ == "__main__":
    main()

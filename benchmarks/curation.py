"""The time and memory of each data stage at the study's size.

Rows are derived from the functions of `algorithms` and their doctests. Each gets a constant of
its own, so that no two are duplicates and no cache helps. `--pure` of them are a lone pure
function; the rest have a second function, which stage A must parse to find.
"""

import argparse
import itertools
import json
import os
import random
import tempfile
import time
from contextlib import chdir, suppress
from multiprocessing import get_context
from pathlib import Path

import psutil
from real_functions import ALGORITHMS, OTHERS, pure_functions

from suitesmith.corpus.doctests import from_doctests
from suitesmith.corpus.executed import ExecutedSettings, execute
from suitesmith.corpus.load import CorpusSettings, load_corpus
from suitesmith.corpus.markdown import table
from suitesmith.corpus.selection import SelectionSettings, select
from suitesmith.corpus.sources import TableSource
from suitesmith.corpus.static import StaticSettings, check_statically
from suitesmith.corpus.vacuous import VacuitySettings, filter_vacuous
from suitesmith.errors import Reject
from suitesmith.records.files import write_json
from suitesmith.records.jsonl import write_rows


def derived_rows(count, pure, examples):
    chance = random.Random(0)
    for number, example in zip(range(count), itertools.cycle(examples)):
        source = f"{example.source}    assert {number} >= 0\n"
        if chance.random() >= pure:
            source += "\n\n" + chance.choice(examples).source
        # KodCode's suites have five or six tests, and these have one or two.
        head, tests = example.tests.split("\n\n\n", 1)
        copies = [tests.replace("def test_", f"def test_{copy}_") for copy in "abcd"]
        yield {"id": number, "source": source, "tests": "\n\n\n".join([head, *copies])}


def measured(stage, result):
    """Run `stage` in a process of its own: its funnel, seconds, and peak memory with children."""
    process = get_context("fork").Process(target=lambda: write_json(result, stage()))
    start, peak = time.perf_counter(), 0
    process.start()
    while process.is_alive():
        with suppress(psutil.Error):
            family = [root := psutil.Process(process.pid), *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        process.join(0.5)
    if process.exitcode:
        raise SystemExit(process.exitcode)
    return json.loads(result.read_text()), time.perf_counter() - start, peak


def study_stages(args):
    held_out = pure_functions(OTHERS)
    examples = []
    for task in pure_functions(ALGORITHMS):
        with suppress(Reject):
            examples.append(from_doctests(task))
    return (
        derived_rows(args.rows, args.pure, examples),
        StaticSettings(filters=("pure_function", "has_tests", "test_imports", "mutants")),
        ExecutedSettings(filters=("valid", "kills"), sample=args.executed),
        SelectionSettings(filters=("contaminated", "near_duplicate", "top_k"), top_k=12_000),
        held_out,
    )


def bookkeeping_stages(args):
    return (
        ({"id": f"Algorithm_{n:08}_I", "source": f"{n}", "tests": ""} for n in range(args.rows)),
        StaticSettings(filters=("duplicate",)),
        ExecutedSettings(),
        SelectionSettings(),
        [],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=169_000)
    parser.add_argument("--executed", type=int, default=24_000)
    parser.add_argument("--pure", type=float, default=0.3, help="the study's stage A kept 0.26")
    parser.add_argument(
        "--bookkeeping",
        action="store_true",
        help="use tiny rows that all survive, to measure only the memory that grows with them",
    )
    args = parser.parse_args()
    rows, a, b, c, held_out = (bookkeeping_stages if args.bookkeeping else study_stages)(args)
    corpus = CorpusSettings(sources=(TableSource(path="rows.jsonl"),))
    stages = {
        "corpus": lambda: load_corpus(Path("0"), corpus),
        "filter_vacuous": lambda: filter_vacuous(
            Path("0/rows.jsonl"), Path("V"), VacuitySettings(mode="off")
        ),
        "curate_stageA": lambda: check_statically(Path("V/rows.jsonl"), Path("A"), a),
        "curate_stageB": lambda: execute(Path("A/rows.jsonl"), Path("B"), b),
        "curate_stageB again": lambda: execute(Path("A/rows.jsonl"), Path("B"), b),
        "curate_stageC": lambda: select(
            Path("B/rows.jsonl"), Path("C"), c, held_out=held_out, count_tokens=len
        ),
    }
    lines = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["SUITESMITH_CACHE"] = f"{folder}/cache"
        write_rows(Path("rows.jsonl"), rows)
        for name, stage in stages.items():
            funnel, seconds, peak = measured(stage, Path("funnel.json"))
            counts = [f"{funnel['read']:,}", f"{funnel['kept']:,}"]
            lines.append([name, *counts, f"{seconds:.1f}", round(peak / 2**20)])
    print(table(["Stage", "Read", "Kept", "Seconds", "Peak MB"], lines))


if __name__ == "__main__":
    main()

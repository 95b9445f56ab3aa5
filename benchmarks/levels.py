"""Each harness level, and Pynguin, on three public data sets.

    python benchmarks/levels.py DATA [--sets replay ...] [--sample N] [--pynguin]

DATA is a folder with study_replay.jsonl, real_bugs.jsonl and ult_lite.jsonl. A hash of its id puts
each row in the tuning half or the held-out half. Results are cached row by row, and expire with
the code that made them, so an interrupted run resumes and a sample reuses a full run.
"""

import argparse
import ast
import hashlib
import json
from pathlib import Path
from statistics import mean, median

from msgspec import Struct
from msgspec.structs import replace
from pynguin_peer import PIN, cpu_seconds, paired, pynguin_suite

from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.grade.grading import ground
from suitesmith.grade.searching import search
from suitesmith.mutants import mutate
from suitesmith.progress import track
from suitesmith.records.task import Task
from suitesmith.runner import Runner

SETS = {
    "replay": ("study_replay.jsonl", ["study", "repair", "search", "search, no reply"]),
    "real_bugs": ("real_bugs.jsonl", ["docstring examples", "search, no reply"]),
    "ult_lite": ("ult_lite.jsonl", ["search, five cases"]),
}
SEARCHES = {
    "search": {},
    "search, no reply": {},
    "search, five cases": {"max_cases": 5},
    "docstring examples": {"effort": 0},
}
ULT_MODULES = "os re math random string warnings datetime traceback pytest numpy pandas"
ULT_TYPES = "List Dict Any Optional Union Tuple Set FrozenSet Sequence Iterable Generator Callable"
ULT_IMPORTS = {name: f"import {name}" for name in ULT_MODULES.split()}
ULT_IMPORTS |= {"np": "import numpy as np", "pd": "import pandas as pd"}
ULT_IMPORTS |= {name: f"from typing import {name}" for name in ULT_TYPES.split()}


class Result(Struct):
    suite: str
    cases: int
    seconds: float
    scores: dict[str, float]


def digest(row):
    return hashlib.sha256(row["id"].encode()).digest()


def half_of(row):
    return "held-out" if digest(row)[0] % 2 else "tuning"


def task_of(name, row):
    source = row["source"]
    if name == "ult_lite":  # Only the imports that it names: pandas takes a second to load.
        used = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
        source = "".join(f"{ULT_IMPORTS[n]}\n" for n in ULT_IMPORTS if n in used) + source
    return Task(id=row["id"], source=source, function=row["function"])


def write(runner, tool, task, reply, seconds):
    if tool == "Pynguin":
        return pynguin_suite(runner, task, seconds)
    if tool not in SEARCHES:
        return ground(runner, task, reply, tool).suite
    repaired = ground(runner, task, reply if tool == "search" else "", "repair")
    return search(runner, task, repaired, **SEARCHES[tool]).suite


def judge(runner, name, row, task, suite):
    """The number of cases, and each score. A suite that fails on the correct code scores 0."""
    run = runner.run_suite(task, suite)
    if name == "real_bugs":
        buggy = replace(task, source=row["buggy_source"])
        caught = not run.reason and runner.run_suite(buggy, suite).reason is not None
        return len(run.cases), {"bugs caught": float(caught)}
    scores = {}
    for catalogue in ("study", "cosmic-ray") if name == "replay" else ("cosmic-ray",):
        mutants = [] if run.reason else mutate(task.source, catalogue)
        verdicts = runner.run_mutants(task, suite, mutants).verdicts if mutants else {}
        if mutants or run.reason:
            scores[catalogue] = sum(v.caught for v in verdicts.values()) / max(len(mutants), 1)
    return len(run.cases), scores


def results_of(runner, name, tool, rows, seconds):
    cache = Cache("benchmark-levels", Result)
    if tool == "Pynguin":
        version = (PIN, seconds)
    elif tool in SEARCHES:
        version = code_key("suitesmith.grade.searching")
    else:
        version = code_key("suitesmith.grade.repair", "suitesmith.grade.study")
    for row in track(rows, f"{name}, {tool}", total=len(rows)):
        key = content_key(name, tool, row, version)
        if (result := cache.get(key)) is None:
            task, start = task_of(name, row), cpu_seconds()
            suite = write(runner, tool, task, row.get("reply", ""), seconds)
            spent = cpu_seconds() - start
            cases, scores = judge(runner, name, row, task, suite)
            cache.put(key, result := Result(suite, cases, spent, scores))
        yield result


def report(name, rows, results):
    """A row of the table for each tool and score. Rows without mutants have no score."""
    ours = "search" if "search" in results else SETS[name][1][-1]
    lines = []
    for score in dict.fromkeys(key for result in results[ours] for key in result.scores):
        scored = [
            at for at in range(len(rows)) if all(score in r[at].scores for r in results.values())
        ]
        values = {tool: [results[tool][at].scores[score] for at in scored] for tool in results}
        families = [rows[at].get("family", rows[at]["id"]) for at in scored]
        for tool, each in values.items():
            halves = [
                [value for at, value in zip(scored, each, strict=True) if half_of(rows[at]) == half]
                for half in ("tuning", "held-out")
            ]
            means = [f"{mean(part):.3f}" if part else "" for part in (*halves, each)]
            gain = "" if tool == ours else paired(values[ours], each, families)
            cases = f"{median(result.cases for result in results[tool]):g}"
            seconds = f"{mean(result.seconds for result in results[tool]):.2f}"
            lines.append([f"{score} ({len(scored)})", tool, *means, gain, cases, seconds])
    header = [
        "score (rows)",
        "tool",
        "tuning",
        "held-out",
        "all",
        "search's gain",
        "cases",
        "CPU s",
    ]
    print(f"\n### {name}\n\n{TextTable(header, lines).markdown()}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--half", choices=("tuning", "held-out"), help="only this half")
    parser.add_argument("--sample", type=int, help="only so many rows of each set, by hash")
    parser.add_argument("--pynguin", action="store_true", help="run Pynguin too")
    parser.add_argument("--seconds", type=int, default=3, help="of Pynguin's search (default: 3)")
    args = parser.parse_args()
    with Runner() as runner:
        for name in args.sets:
            file, tools = SETS[name]
            rows = map(json.loads, (args.data / file).read_bytes().splitlines())
            rows = [row for row in rows if args.half in (None, half_of(row))]
            rows = sorted(rows, key=lambda row: digest(row)[1:])[: args.sample]
            results = {
                tool: list(results_of(runner, name, tool, rows, args.seconds))
                for tool in tools + ["Pynguin"] * args.pynguin
            }
            report(name, rows, results)


if __name__ == "__main__":
    main()

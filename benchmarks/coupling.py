"""How often does a suite that kills every mutant also catch a real bug?

    python benchmarks/coupling.py DATA/real_bugs.jsonl benchmarks/classic_bugs.jsonl

Each function gets a pool of calls, and every call is run, confined, on every mutant and on the
buggy version. A suite is drawn by taking calls in random order, keeping each that kills a new
mutant, and then dropping those that the rest make needless. A survivor is a mutant that no call in
the pool kills. Operators are chosen on the even rows of each file, and checked on the odd ones.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from math import comb
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from candidate_operators import CANDIDATES
from coupling_inputs import calls_for

from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, content_key
from suitesmith.guest import budget
from suitesmith.mutants import mutate, parse
from suitesmith.mutants.catalogues import CATEGORIES, apply_operators
from suitesmith.mutants.text import Text
from suitesmith.mutants.validity import compiles
from suitesmith.progress import track
from suitesmith.runner import Runner
from suitesmith.sandbox import run_command

GUEST = Path(__file__).with_name("coupling_guest.py")
ADDED = ("statement", "condition", "keyword", "builtin", "index", "update")
CLASSIC = frozenset(CATEGORIES) - set(ADDED)
SUITES = 200


class Matrix(NamedTuple):
    """What each call of one function's pool notices. A set of calls has one bit for each."""

    calls: int
    bug: int
    mutants: dict[str, list[int]]
    """By category, the calls that kill each mutant."""

    def of(self, categories):
        return [killers for name in sorted(categories) for killers in self.mutants.get(name, ())]


def matrix_of(runner, row):
    source = row["source"]
    tried = apply_operators(parse(source), Text(source), CANDIDATES, skip_noise=True)
    mutants = mutate(source, "default") + [m for m, _ in tried if compiles(m.apply(source))]
    variants = [row["buggy_source"], *(mutant.apply(source) for mutant in mutants)]
    result = run_confined({"source": source, "calls": calls_for(runner, row), "variants": variants})
    bug, *killers = (int(calls, 16) for calls in result["differing"])
    by_category = defaultdict(list)
    for mutant, calls in zip(mutants, killers, strict=True):
        by_category[mutant.category].append(calls)
    return Matrix(result["calls"], bug, by_category)


def run_confined(job):
    cache, key = Cache("benchmark-coupling", dict), content_key(job, GUEST.read_text())
    if (result := cache.get(key)) is None:
        with tempfile.TemporaryDirectory() as name:
            for script in (GUEST, budget.__file__):
                shutil.copy(script, name)
            Path(name, "job.json").write_text(json.dumps(job))
            argv, env = [sys.executable, GUEST.name], {"PYTHONHASHSEED": "0"}
            finished = run_command(argv, cwd=Path(name), env=env, timeout=900)
            if finished.status != 0:
                raise SystemExit(f"the confined run failed: {finished}\n{job['source']}")
            cache.put(key, result := json.loads(Path(name, "result.json").read_bytes()))
    return result


def adequate_suites(matrix, categories):
    """Random suites that kill every mutant that the pool can, and have no call to spare."""
    killable = set(matrix.of(categories)) - {0}
    kills = [
        sum(1 << at for at, killers in enumerate(killable) if killers >> call & 1)
        for call in range(matrix.calls)
    ]
    for seed in range(SUITES):
        kept, killed = [], 0
        for call in random.Random(seed).sample(range(matrix.calls), matrix.calls):
            if kills[call] & ~killed:
                kept.append(call)
                killed |= kills[call]
        suite = sum(1 << call for call in kept)
        for call in kept:
            if all(killers & suite & ~(1 << call) for killers in killable):
                suite &= ~(1 << call)
        yield suite


class Measures(NamedTuple):
    caught: float
    """The share of adequate suites that catch the bug."""
    by_chance: float
    """The same for random suites of the same sizes."""
    always: bool
    """Whether every adequate suite from the pool catches it."""
    tests: float
    mutants: int
    survivors: int


def measure(matrix, categories):
    suites, mutants = list(adequate_suites(matrix, categories)), matrix.of(categories)
    sizes, blind = [suite.bit_count() for suite in suites], matrix.calls - matrix.bug.bit_count()
    return Measures(
        caught=mean(bool(suite & matrix.bug) for suite in suites),
        by_chance=mean(1 - comb(blind, size) / comb(matrix.calls, size) for size in sizes),
        always=any(killers and not killers & ~matrix.bug for killers in mutants),
        tests=mean(sizes),
        mutants=len(mutants),
        survivors=mutants.count(0),
    )


def catalogues_table(groups):
    rows = []
    for group, matrices in groups.items():
        before, after = ([measure(m, c) for m in matrices] for c in (CLASSIC, CATEGORIES))
        gains = [new.caught - old.caught for old, new in zip(before, after, strict=True)]
        margin = 1.96 * stdev(gains) / len(gains) ** 0.5
        shown = f"{group} ({len(matrices)}; the pool shows {sum(m.bug > 0 for m in matrices)})"
        for name, found in (("classic", before), ("default", after)):
            caught, by_chance, always, tests, mutants, survivors = zip(*found, strict=True)
            gain = f"{100 * mean(gains):+.1f} ± {100 * margin:.1f}" if found is after else ""
            shares = [f"{mean(share):.1%}" for share in (always, by_chance)]
            counts = [f"{mean(tests):.1f}", str(sum(mutants)), str(sum(survivors))]
            rows.append([shown, name, f"{mean(caught):.1%}", gain, *shares, *counts])
    header = ["Bugs", "Catalogue", "Caught", "Gain, points", "Always caught", "Random suite"]
    return TextTable([*header, "Tests", "Mutants", "Survivors"], rows, labels=2)


def categories_table(halves):
    """What `default` gains by each category: one that it has, or a candidate on top of it."""
    everything = [matrix for matrices in halves.values() for matrix in matrices]
    tried = sorted({name for matrix in everything for name in matrix.mutants} - set(CATEGORIES))
    base = {half: [measure(m, CATEGORIES).caught for m in ms] for half, ms in halves.items()}
    rows = []
    for name in (*ADDED, *sorted(CLASSIC), *tried):
        other, sign = set(CATEGORIES) ^ {name}, 1 if name in tried else -1
        gains = [
            sum(
                sign * (measure(matrix, other).caught - caught)
                for matrix, caught in zip(matrices, base[half], strict=True)
                if name in matrix.mutants
            )
            for half, matrices in halves.items()
        ]
        if mutants := [killers for matrix in everything for killers in matrix.of([name])]:
            counts = [str(len(mutants)), str(mutants.count(0))]
            kept = "no" if name in tried else "yes"
            rows.append([name, kept, *(f"{gain:+.1f}" for gain in gains), *counts])
    header = ["Category", "In `default`", *(f"Bugs, {half}" for half in halves)]
    return TextTable([*header, "Mutants", "Survivors"], rows, labels=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the odd rows unseen")
    args = parser.parse_args()
    groups, halves = defaultdict(list), defaultdict(list)
    with Runner() as runner:
        for file in args.files:
            rows = [*enumerate(map(json.loads, file.read_bytes().splitlines()))]
            rows = rows[:: 2 if args.tuning_only else 1]
            for number, row in track(rows, file.stem, total=len(rows)):
                half = "held out" if number % 2 else "tuning"
                groups[f"{file.stem}, {half}"].append(matrix := matrix_of(runner, row))
                halves[half].append(matrix)
    print(catalogues_table(groups).markdown(), categories_table(halves).markdown(), sep="\n\n")


if __name__ == "__main__":
    main()

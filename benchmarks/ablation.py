"""What each of the search's heuristics adds, by turning off one at a time.

    python benchmarks/ablation.py DATA [--sample N] [--only NAME ...]

DATA is a folder with ult_lite.jsonl. The functions are from its tuning half, and the classes are
modules of the standard library. A heuristic is turned off by editing a copy of the package, so the
product has no switches. "another seed" changes nothing else, and shows how large chance is.

The figures are the search's own: the mutants that its cases kill, and the branches that they take.
Results are cached, so an interrupted run resumes.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from levels import digest, half_of, task_of
from pynguin_peer import cpu_seconds

import suitesmith
from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.guest.protocol import Options
from suitesmith.mutants import mutate
from suitesmith.records.task import Task
from suitesmith.runner import Runner
from suitesmith.search.finding import find_cases
from suitesmith.search.suite_runner import SuiteRunner

EFFORT = 6000
CLASSES = ("graphlib", "sched", "textwrap")
EDITS = {
    "nothing": ("testable_search", "", ""),
    "another seed": ("testable_search", "{options.seed} ", "other {options.seed} "),
    "steering": ("explore/explorer", "if parent.operands and", "if False and"),
    "branch distance": ("explore/explorer", "archive.note_distances(execution)", "pass"),
    "near misses": ("explore/archive", "if misses:", "if False:"),
    "mending": ("explore/explorer", "range(_MAX_MENDS)", "()"),
    "stretching lists": ("explore/mending", "IndexError) and is_stuck", "IndexError) and False"),
    "drift": ("explore/archive", "if draw < 0.5 and self.recent", "if False"),
    "results fed back": (
        "explore/explorer",
        "= self.breeder.with_result_fed_back(execution)",
        "= None",
    ),
    "borrowed values": ("explore/starting", "[*fitting][:_MAX_SAMPLES]", "[]"),
    "twin operands": ("explore/breeding", "step.takes_peer and", "False and"),
    "plain cases first": ("testable_search", "in TIERS[:2]:", "in ():"),
}
"""By heuristic: a module of the search, some text in it, and what replaces that."""


def tasks_in(data, sample):
    rows = map(json.loads, (data / "ult_lite.jsonl").read_bytes().splitlines())
    rows = sorted((row for row in rows if half_of(row) == "tuning"), key=lambda r: digest(r)[1:])
    library = Path(sysconfig.get_path("stdlib"))
    return {
        "functions": [task_of("ult_lite", row) for row in rows[:sample]],
        "classes": [Task(id=n, source=(library / f"{n}.py").read_text()) for n in CLASSES],
    }


def measure(groups):
    """For each group, in all: kills, branches, cases and the processor's seconds."""
    for tasks in groups.values():
        kills = branches = cases = 0
        start = cpu_seconds()
        with Runner() as runner:
            for task in tasks:
                mutants = mutate(task.source, "default")
                reports = find_cases(SuiteRunner(runner, task), mutants, Options(effort=EFFORT))
                found = [case for report in reports for case in report.cases]
                goals = {goal for case in found for goal in case.goals}
                kills += sum(goal < 0 for goal in goals)
                branches += sum(goal >= 0 for goal in goals)
                cases += len(found)
        yield from (kills, branches, cases, round(cpu_seconds() - start))


def measure_without(name, data, sample):
    module, old, new = EDITS[name]
    with tempfile.TemporaryDirectory() as folder:
        package = shutil.copytree(suitesmith.__path__[0], Path(folder, "suitesmith"))
        file = package / f"guest/search/{module}.py"
        if old not in file.read_text():
            sys.exit(f"{name}: {module} no longer has `{old}`")
        file.write_text(file.read_text().replace(old, new))
        command = [sys.executable, __file__, data, "--sample", str(sample), "--as-it-is"]
        return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folder}))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--sample", type=int, default=30, help="functions (default: 30)")
    parser.add_argument("--only", nargs="+", choices=EDITS, default=list(EDITS))
    parser.add_argument("--as-it-is", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    groups = tasks_in(args.data, args.sample)
    if args.as_it_is:
        print(json.dumps(list(measure(groups))))
        return
    cache, lines = Cache("benchmark-ablation", list[int]), []
    for name in args.only:
        key = content_key(EDITS[name], args.sample, code_key("suitesmith.search.finding"))
        if (figures := cache.get(key)) is None:
            cache.put(key, figures := measure_without(name, args.data, args.sample))
        print(name, figures, file=sys.stderr)
        lines.append([name, *map(str, figures)])
    columns = ("kills", "branches", "cases", "CPU s")
    print(
        TextTable(["turned off", *(f"{g}: {c}" for g in groups for c in columns)], lines).markdown()
    )


if __name__ == "__main__":
    main()

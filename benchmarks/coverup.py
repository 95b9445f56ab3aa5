"""`suitesmith write` on modules of CoverUp's benchmark, with no model and no existing tests.

    python benchmarks/coverup.py MODULES.csv [--sample N]

The file has the columns `pin`, `module` and `coverup_percent`. Coverage counts lines and branches
together, as CoverUp does. A module that gets no file scores 0. Results are cached module by module,
so an interrupted run resumes.
"""

import argparse
import csv
import hashlib
import random
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean

from msgspec import Struct
from pynguin_peer import cpu_seconds

from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, cache_dir, content_key
from suitesmith.dependencies import code_key
from suitesmith.errors import SuitesmithError
from suitesmith.mutants import mutate
from suitesmith.progress import say
from suitesmith.runner import Runner
from suitesmith.runner.project import find_project, task_for
from suitesmith.write import write_suite

SAMPLE = 60


class Result(Struct):
    coverage: float = 0.0
    score: float | None = 0.0
    cases: int = 0
    seconds: float = 0.0
    unseen: float = 0.0


def project_of(pin, package, also=()):
    """A folder with only the installed package, and the interpreter of its dependencies."""
    home = cache_dir("benchmark-coverup") / pin
    root, python = home / "project", home / "venv/bin/python"
    if not root.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "-p", sys.executable, home / "venv"], check=True)
        needs = (pin, "pytest", "setuptools<80", *also)
        subprocess.run(
            [*uv, "pip", "install", "--compile-bytecode", "-p", python, *needs], check=True
        )
        root.mkdir()
        (root / "pyproject.toml").touch()
        shutil.move(next(home.glob(f"venv/lib/*/site-packages/{package}")), root)
    return root, str(python)


def together(runner, task, suite):
    """The share of lines and branches that `suite` runs, by coverage.py."""
    plugin = "suitesmith.guest.plugins.coverage"
    run = runner.run_suite(
        task, suite, plugin=plugin, payload=task.path, lend=("coverage",), timeout=120
    )
    counts = {key: len(items) for key, items in run.events[-1].items() if "exclu" not in key}
    return sum(n for key, n in counts.items() if key.startswith("executed")) / sum(counts.values())


def on_cosmic_ray(runner, task, suite):
    """The share killed of a sample of cosmic-ray's mutants, which the search never sees."""
    mutants = mutate(task.source, "cosmic-ray")
    mutants = random.Random(0).sample(mutants, min(len(mutants), SAMPLE))
    verdicts = runner.run_mutants(task, suite, mutants).verdicts
    return sum(verdict.caught for verdict in verdicts.values()) / max(len(mutants), 1)


def modules_in(path):
    """The file's rows, ordered by a hash of the name so that the first few are a fair sample."""
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    return sorted(rows, key=lambda row: hashlib.sha256(row["module"].encode()).digest())


def task_of(row):
    root, python = project_of(row["pin"], row["module"].partition(".")[0])
    file = Path(root, *row["module"].split(".")).with_suffix(".py")
    return task_for(find_project(file, python=python), file)


def measure(task):
    start = cpu_seconds()
    with Runner() as runner:
        try:
            written = write_suite(runner, task)
        except SuitesmithError as error:
            say(f"{task.module}: {error}")
            return Result()
        seconds = cpu_seconds() - start
        coverage = together(runner, task, written.suite) if written.suite else 0.0
        unseen = on_cosmic_ray(runner, task, written.suite) if written.suite else 0.0
    return Result(coverage, written.score, written.cases, seconds, unseen)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("modules", type=Path)
    parser.add_argument("--sample", type=int, help="only so many modules, by a hash of the name")
    args = parser.parse_args()
    cache, version, measured = Cache("benchmark-coverup", Result), code_key("suitesmith.write"), []
    for row in modules_in(args.modules)[: args.sample]:
        key = content_key(row["pin"], row["module"], version)
        if (result := cache.get(key)) is None:
            cache.put(key, result := measure(task_of(row)))
        say(f"{row['module']}: {result}")
        measured.append((row["module"], int(row["coverup_percent"]) / 100, result))
    lines = [
        [
            name,
            f"{theirs:.0%}",
            f"{r.coverage:.0%}",
            "" if r.score is None else f"{r.score:.0%}",
            f"{r.unseen:.0%}",
            str(r.cases),
            f"{r.seconds:.0f}",
        ]
        for name, theirs, r in sorted(measured, key=lambda each: each[0])
    ]
    means = (
        mean(theirs for _, theirs, _ in measured),
        mean(result.coverage for *_, result in measured),
        mean(result.score for *_, result in measured if result.score is not None),
        mean(result.unseen for *_, result in measured),
    )
    header = ["module", "CoverUp", "write", "mutation score", "cosmic-ray", "cases", "CPU s"]
    print(TextTable(header, [*lines, ["mean", *(f"{m:.1%}" for m in means), "", ""]]).markdown())


if __name__ == "__main__":
    main()

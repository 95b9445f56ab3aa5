"""`suitesmith write` on real modules, beside the packages' own tests and Pynguin.

    python benchmarks/writing.py [--sample N] [--pynguin]

Each package is built from its source distribution, in its own environment. Scores are branch
coverage and the share of the default catalogue's mutants killed. `write` starts from the arguments
that the package's own tests pass, as it does for any user. Pynguin searches for as long as
`write` took in all. Results are cached module by module, so an interrupted run resumes.
"""

import argparse
import hashlib
import math
from pathlib import Path
from statistics import median

from msgspec import Struct
from pynguin_peer import PIN, cpu_seconds, paired, pynguin_suite

from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, content_key
from suitesmith.dependencies import code_key
from suitesmith.grade.assessment import measure_coverage
from suitesmith.mutants import mutate
from suitesmith.progress import track
from suitesmith.runner import Runner
from suitesmith.runner.project import task_for
from suitesmith.sandbox import Sandbox
from suitesmith.synthesis.environments import prepare
from suitesmith.synthesis.settings import Sdist
from suitesmith.write import write_suite

# Chosen before the search was written. Each module has the pytest paths of its own tests.
PACKAGES = {
    "humanize==4.17.0": {
        f"src/humanize/{name}.py": [f"tests/test_{name}.py"]
        for name in ("filesize", "lists", "number", "time")
    },
    "boltons==26.2.0": {
        f"boltons/{name}.py": [f"tests/test_{name}.py"]
        for name in ("formatutils", "listutils", "mathutils", "queueutils", "timeutils")
    },
    "toolz==1.2.0": {
        f"toolz/{name}.py": [f"toolz/tests/test_{name}.py"]
        for name in ("dicttoolz", "itertoolz", "recipes")
    },
    "cachetools==8.0.5": {
        "src/cachetools/__init__.py": ["tests"],
        "src/cachetools/keys.py": ["tests/test_keys.py"],
    },
    "semver==3.2.2": {"src/semver/version.py": ["tests"]},
}


class Result(Struct):
    branches: float
    score: float
    cases: int
    seconds: float = 0.0
    suite: str = ""


def ours(runner, task):
    start = cpu_seconds()
    written = write_suite(runner, task)
    spent = cpu_seconds() - start
    return Result(written.coverage.branches, written.score, written.cases, spent, written.suite)


def developers(runner, task, tests):
    run = runner.run_project_tests(task, tests, timeout=120)
    if run.failed:
        tests = [case.name for case in run.cases if case.outcome == "passed"]
    mutants = mutate(task.source, "default")
    trial = runner.run_project_mutants(task, tests, mutants)
    if trial.baseline.reason:
        raise SystemExit(f"the tests of {task.path} don't run: {trial.baseline}")
    return scored(runner, task, tests, trial, mutants)


def pynguin(runner, task, seconds):
    start = cpu_seconds()
    suite = pynguin_suite(runner, task, seconds)
    spent, mutants = cpu_seconds() - start, mutate(task.source, "default")
    result = scored(runner, task, suite, runner.run_mutants(task, suite, mutants), mutants)
    result.seconds, result.suite = spent, suite
    return result


def scored(runner, task, tests, trial, mutants):
    if trial.baseline.reason:
        return Result(0, 0, 0)
    killed = sum(verdict.caught for verdict in trial.verdicts.values())
    branches = measure_coverage(runner, task, tests).branches
    return Result(branches, killed / len(mutants), len(trial.baseline.cases))


def measure(pin, path, args):
    """The module's task, and each tool's result."""
    project = prepare(Sdist(pin), Sandbox())
    task = task_for(project, Path(project.root, path))
    cache, results = Cache("benchmark-writing", Result), {}

    def run(tool, version, job, *arguments):
        key = content_key(pin, path, tool, version)
        if (result := cache.get(key)) is None:
            with Runner() as runner:
                cache.put(key, result := job(runner, task, *arguments))
        results[tool] = result

    run("write", code_key("suitesmith.write"), ours)
    if not args.no_own_tests:
        run("own tests", code_key("suitesmith.mutants"), developers, PACKAGES[pin][path])
    if args.pynguin:
        seconds = math.ceil(results["write"].seconds)
        run("Pynguin", (PIN, seconds), pynguin, seconds)
    return task, results


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--sample", type=int, help="only so many modules, by a hash of the path")
    parser.add_argument("--pynguin", action="store_true", help="run Pynguin too")
    parser.add_argument("--no-own-tests", action="store_true", help="skip the packages' tests")
    args = parser.parse_args()
    modules = [(pin, path) for pin in PACKAGES for path in PACKAGES[pin]]
    sample = sorted(modules, key=lambda m: hashlib.sha256(m[1].encode()).digest())[: args.sample]
    modules = [module for module in modules if module in sample]
    measured = [measure(*module, args) for module in track(modules, "modules", total=len(modules))]
    tools = list(measured[0][1])
    rows = [
        [task.module, str(task.source.count("\n"))]
        + [f"{results[tool].branches:.0%} / {results[tool].score:.0%}" for tool in tools]
        + [str(results["write"].cases), f"{results['write'].seconds:.0f}"]
        for task, results in measured
    ]
    columns = {tool: [results[tool] for _, results in measured] for tool in tools}
    medians = [
        f"{median(r.branches for r in column):.0%} / {median(r.score for r in column):.0%}"
        for column in columns.values()
    ]
    header = [
        "module",
        "lines",
        *(f"{tool}: branches / mutants" for tool in tools),
        "cases",
        "CPU s",
    ]
    print(TextTable(header, [*rows, ["median", "", *medians, "", ""]]).markdown())
    for tool in tools[1:]:
        scores = ([result.score for result in columns[each]] for each in ("write", tool))
        gain = paired(*scores, [path for _, path in modules])
        print(f"\nMutation score of write less that of {tool}: {gain}")


if __name__ == "__main__":
    main()

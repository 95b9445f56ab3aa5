"""Mutants a second: suitesmith beside its peers, whole process, caches cold.

    python benchmarks/mutation.py --python python3.12 uritemplate cachetools inflection
    python benchmarks/mutation.py --python python3.12 --only 'grade|pytest' replay

Every tool gets an environment of its own on that interpreter (moonbuggy needs 3.12), a fresh copy
of the project, and two workers. The peers run unconfined, so name only packages that you trust.
"after an edit" is a second run of ours, once a comment has been added to the source.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import psutil

from suitesmith.cache import cache_dir, content_key
from suitesmith.grade.study import extract_suite
from suitesmith.mutants import mutate
from suitesmith.progress import say
from suitesmith.synthesis.fetching import fetch
from suitesmith.synthesis.settings import Sdist

ROOT = Path(__file__).parents[1]
REPLAY = Path(os.environ.get("SUITESMITH_DATA", ROOT.parent / "shared/data"), "study_replay.jsonl")
PINS = {
    "moonbuggy": "moonbuggy==0.2.0",
    "irradiate": "irradiate==0.4.3",
    "mutmut": "mutmut==3.10.0",
    "fermut": "fermut==0.12.0",
    "cosmic-ray": "cosmic-ray==8.9.0",
    "suitesmith": str(ROOT),
}
TEST_NEEDS = "pytest", "freezegun", "pytest-asyncio", "pytz", "railroad-diagrams", "jinja2"
WORKERS = 2
limit_seconds = 600


class Subject(NamedTuple):
    pin: str | None
    source: str
    tests: str

    @property
    def package(self):
        return self.source.partition("/")[0]


SUBJECTS = {
    "replay": Subject(None, "replay", "tests"),
    "inflection": Subject("inflection==0.5.1", "inflection", "test_inflection.py"),
    "toolz": Subject("toolz==0.12.1", "toolz", "tests"),
    "itsdangerous": Subject("itsdangerous==2.2.0", "itsdangerous", "tests"),
    "cachetools": Subject("cachetools==5.5.2", "cachetools", "tests"),
    "semver": Subject("semver==3.0.4", "semver", "tests"),
    "ordered-set": Subject("ordered-set==4.1.0", "ordered_set", "test"),
    "schedule": Subject("schedule==1.2.2", "schedule", "test_schedule.py"),
    "isodate": Subject("isodate==0.7.2", "isodate", "tests"),
    "hyperframe": Subject("hyperframe==6.1.0", "hyperframe", "tests"),
    "async-lru": Subject("async-lru==2.0.5", "async_lru", "tests"),
    "pyparsing": Subject("pyparsing==3.2.3", "pyparsing/actions.py", "tests"),
    "backcall": Subject("backcall==0.2.0", "backcall/backcall.py", "tests"),
    "uritemplate": Subject("uritemplate==4.1.1", "uritemplate", "tests"),
    "hashids": Subject("hashids==1.3.1", "hashids.py", "test"),
    "semantic-version": Subject("semantic-version==2.10.0", "semantic_version", "tests"),
    "roman": Subject("roman==4.2", "roman.py", "tests.py"),
}


def environment(tool, python):
    """The `bin` folder of `tool`'s environment. Ours is installed anew each time."""
    home = cache_dir("peers") / re.sub(r"\W+", "-", f"{tool}-{python}")
    ready = home / content_key(PINS[tool], TEST_NEEDS)
    if not ready.exists() or tool == "suitesmith":
        say(f"installing {tool}")
        subprocess.run([python, "-m", "venv", "--without-pip", home], check=True)
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode"]
        options = ["--python", home / "bin/python", "--reinstall-package", "suitesmith"]
        needs = [*TEST_NEEDS, *(["pytest-cov"] if tool == "fermut" else [])]
        subprocess.run([*install, *options, PINS[tool], *needs], check=True)
        ready.touch()
    return home / "bin"


def replay_rows():
    rows = map(json.loads, REPLAY.read_bytes().splitlines())
    return [row for row in rows if row["recorded"]["valid"]]


def lay_out(name, root):
    subject = SUBJECTS[name]
    if subject.pin:
        fetch(Sdist(subject.pin), root)
        for part in root.glob("src/*"):  # Not every peer can find a package under src/.
            part.rename(root / part.name)
        if name == "toolz":  # The peers want the tests outside the package, and in one folder.
            (root / "toolz/tests").rename(root / "tests")
            for unused in ("toolz/sandbox/tests", "tlz", "examples", "bench"):
                shutil.rmtree(root / unused, ignore_errors=True)
            (root / "tests/test_tlz.py").unlink()
        for settings in ("setup.cfg", "pyproject.toml", "tox.ini", "pytest.ini", ".pytest.ini"):
            (root / settings).unlink(missing_ok=True)
    else:
        for folder in ("replay", "tests"):
            (root / folder).mkdir(parents=True)
        (root / "replay/__init__.py").touch()
        for index, row in enumerate(replay_rows()):
            suite = extract_suite(row["reply"]).suite
            suite = suite.replace("from solution import", f"from replay.m{index} import")
            (root / f"replay/m{index}.py").write_text(row["source"], "utf-8")
            (root / f"tests/test_m{index}.py").write_text(suite, "utf-8")
    needed = [subject.tests, "examples", *(folder.name for folder in root.glob("*.egg-info"))]
    (root / "pyproject.toml").write_text(
        f'[tool.mutmut]\nsource_paths = ["{subject.package}"]\n'
        f'only_mutate = ["{subject.source}*"]\nalso_copy = {json.dumps(needed)}\n'
        f'pytest_add_cli_args_test_selection = ["{subject.tests}"]\n'
        f'[tool.pytest.ini_options]\ntestpaths = ["{subject.tests}"]\n'
        'pythonpath = [".", "tests"]\nasyncio_mode = "auto"\n'
    )


def peer(tools, root, *words):
    """Its output."""
    env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(root), "NO_COLOR": "1"}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*map(str, words)], cwd=root, env=env, text=True, **options) as process:
        try:
            return process.communicate(timeout=limit_seconds)[0]
        except subprocess.TimeoutExpired:
            for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    member.kill()
            raise


def ours(tools, root, *words):
    env = {"PATH": "/usr/bin:/bin", "SUITESMITH_CACHE": str(root / ".cache")}
    command = [tools / "suitesmith", *words, "--workers", str(WORKERS)]
    return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, check=True)


def grade(tools, root, subject):
    (root / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in replay_rows()))
    ours(tools, root, "grade", "rows.jsonl", "--out", "out.jsonl", "--harness", "study")
    return sum(len(json.loads(row)["verdicts"]) for row in (root / "out.jsonl").open("rb"))


def score(tools, root, subject):
    said = ours(tools, root, "score", subject.source, "--tests", subject.tests).stdout
    return int(re.search(r"(?m)^([\d,]+) mutant", said)[1].replace(",", ""))


def moonbuggy(tools, root, subject):
    folder = "." if subject.package.endswith(".py") else subject.package
    options = ["--source", folder, "--include", subject.source, "--operators", "all"]
    said = peer(tools, root, "moonbuggy", *options, "--jobs", WORKERS)
    results = root / ".moonbuggy/results.jsonl"
    return len(results.read_bytes().splitlines()) if results.exists() else said


def irradiate(tools, root, subject):
    options = ["--tests-dir", subject.tests, "--workers", WORKERS, "--python", tools / "python"]
    report = ["--report", "json", "--output", "report.json"]
    said = peer(tools, root, "irradiate", "run", subject.source, *options, *report)
    if not (root / "report.json").exists():
        return said
    files = json.loads((root / "report.json").read_bytes())["files"]
    return sum(len(file["mutants"]) for file in files.values())


def mutmut(tools, root, subject):
    said = peer(tools, root, "mutmut", "run", "--max-children", WORKERS)
    metas = (json.loads(meta.read_bytes()) for meta in root.glob("mutants/**/*.meta"))
    codes = [code for meta in metas for code in meta["exit_code_by_key"].values()]
    return sum(code is not None for code in codes) or said


def fermut(tools, root, subject):
    """With coverage to select tests, and without the filters that would only add time."""
    said = peer(
        tools, root, "fermut", "coverage", "--source", subject.source, "--tests", subject.tests
    )
    options = ["--tests", subject.tests, "--jobs", WORKERS, "--python", tools / "python"]
    quick = [
        "--coverage",
        ".coverage",
        "--no-ty-filter",
        "--no-equiv-detect",
        "--no-verify-baseline",
    ]
    said += peer(tools, root, "fermut", "run", subject.source, *options, *quick, "--json", "r.json")
    if not (root / "r.json").exists():
        return said
    summary = json.loads((root / "r.json").read_bytes())["summary"]
    return summary["total"] - summary["skipped"]


def after_an_edit(tools, root, subject):
    score(tools, root, subject)
    source = root / subject.source
    with (source / "__init__.py" if source.is_dir() else source).open("a") as file:
        file.write("# An edit.\n")
    began = time.monotonic()
    return [(score(tools, root, subject), time.monotonic() - began)]


def in_halves(job, root):
    """`job(copy, index)` on a row for each worker. These two tools take too long for all rows."""
    by_size = sorted(enumerate(replay_rows()), key=lambda row: row[1]["live_mutants"])
    middle = [index for index, _ in by_size[len(by_size) // 4 :][:WORKERS]]
    copies = [shutil.copytree(root, root.with_name(f"{root.name}-{index}")) for index in middle]
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(job, copies, middle))


def cosmic_ray(tools, root, subject):
    def job(copy, index):
        began = time.monotonic()
        (copy / "cr.toml").write_text(
            f'[cosmic-ray]\nmodule-path = "replay/m{index}.py"\ntimeout = 10.0\n'
            f'test-command = "python -m pytest -x -q tests/test_m{index}.py"\n'
            'excluded-modules = []\n[cosmic-ray.distributor]\nname = "local"\n'
        )
        for step in ("init", "exec"):
            peer(tools, copy, "cosmic-ray", step, "cr.toml", "cr.sqlite")
        query = "SELECT count(*) FROM work_results"
        [count] = sqlite3.connect(copy / "cr.sqlite").execute(query).fetchone()
        return count, time.monotonic() - began

    return in_halves(job, root)


def pytest_each(tools, root, subject):
    def job(copy, index):
        source = (copy / f"replay/m{index}.py").read_text("utf-8")
        mutants = mutate(source, "study")
        for number, mutant in enumerate(mutants):
            (copy / f"{number}.mutant").write_text(mutant.apply(source), "utf-8")
        test = f"timeout 10 python -B -m pytest -x -q tests/test_m{index}.py"
        began = time.monotonic()
        loop = f"for m in *.mutant; do cp $m replay/m{index}.py; {test}; done"
        peer(tools, copy, "/bin/sh", "-c", loop)
        return len(mutants), time.monotonic() - began

    return in_halves(job, root)


def contestants(name):
    """Each one's label, environment and run."""
    if name == "replay":
        yield "suitesmith grade", "suitesmith", grade
    yield "suitesmith score", "suitesmith", score
    yield "ours after an edit", "suitesmith", after_an_edit
    for run in (moonbuggy, mutmut, irradiate, fermut):
        yield run.__name__, run.__name__, run
    if name == "replay":
        yield "a pytest process each (2 suites)", "suitesmith", pytest_each
        yield "cosmic-ray (2 suites)", "cosmic-ray", cosmic_ray


def stopped(stop):
    """A stopped peer's cells. If it said how many mutants it has, that bounds its rate."""
    said = (stop.output or b"").decode(errors="replace")
    if not (found := re.search(r"(\d+) mutants|generated count=(\d+)|\b\d+/(\d+) +🎉", said)):
        return f"| stopped at {limit_seconds} |"
    count = int(found[found.lastindex])
    return f"{count:,} | stopped at {limit_seconds} | under {count / limit_seconds:.1f}"


def main():
    global limit_seconds
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", choices=SUBJECTS)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--only", default="", help="a pattern for the tools to run")
    parser.add_argument("--limit", type=int, default=limit_seconds, help="seconds for a peer")
    args = parser.parse_args()
    limit_seconds = args.limit
    tools = cache(partial(environment, python=args.python))
    print("| subject | tool | mutants | seconds | mutants/s | the first row is |")
    print("|---|---|--:|--:|--:|--:|")
    for name in args.subjects:
        if name == "replay" and not REPLAY.exists():
            say(f"skipping replay: {REPLAY} is absent")
            continue
        first = None
        for label, tool, run in contestants(name):
            if not re.search(args.only, label):
                continue
            with tempfile.TemporaryDirectory() as folder:
                lay_out(name, root := Path(folder, "project"))
                installed, began = tools(tool), time.monotonic()
                try:
                    found = run(installed, root, SUBJECTS[name])
                except subprocess.TimeoutExpired as stop:
                    print(f"| {name} | {label} | {stopped(stop)} | |", flush=True)
                    continue
                seconds = time.monotonic() - began
            if isinstance(found, str):
                say(f"{label} failed:\n{found[-1500:]}")
                print(f"| {name} | {label} | failed | | | |", flush=True)
                continue
            parts = found if isinstance(found, list) else [(found, seconds)]
            count, rate = sum(n for n, _ in parts), sum(n / took for n, took in parts)
            first = first or rate
            seconds = max(took for _, took in parts)
            figures = f"{count:,} | {seconds:.1f} | {rate:.1f} | {first / rate:.1f}x"
            print(f"| {name} | {label} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

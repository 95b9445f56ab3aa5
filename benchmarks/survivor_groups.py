"""What share of the groups of survivors is worth a test, and do the best come first?

    python benchmarks/survivor_groups.py

Judges the mutants of random statements of five applications with their own tests, confined, until
each has 20 groups of survivors. survivor_labels.jsonl has a model's label for each of these groups,
made without seeing its rank. A group with no label is printed. A group is worth a test if one of
its survivors changes behaviour that a user relies on, and an ordinary test could show that.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from suitesmith.analysis.tables import TextTable
from suitesmith.cache import Cache, cache_dir, content_key
from suitesmith.mutants import mutate
from suitesmith.mutants.defaults import equivalent_mutants
from suitesmith.mutants.grouping import group_by_statement
from suitesmith.synthesis.fetching import fetch
from suitesmith.synthesis.settings import Sdist

LABELS = Path(__file__).with_name("survivor_labels.jsonl")
SAMPLE, BATCH, TOP = 20, 30, 5


class Application(NamedTuple):
    modules: str
    needs: str = ""
    """What its tests need beside pytest."""
    words: str = ""
    """For pytest: leaving out tests that fail, start a process, or concern other modules."""


APPLICATIONS = {
    "cookiecutter==2.7.1": Application(
        "cookiecutter/cli.py cookiecutter/generate.py cookiecutter/prompt.py",
        "pytest-mock pytest-cov freezegun",
        "--ignore tests/vcs --ignore tests/zipfile --ignore tests/repository "
        "--deselect tests/test_generate_files.py::test_generate_files_binaries",
    ),
    "sqlite-utils==4.2.1": Application(
        "sqlite_utils/migrations.py sqlite_utils/recipes.py sqlite_utils/create_table_parser.py",
        words="tests/test_migrations.py tests/test_cli_migrate.py tests/test_recipes.py "
        "tests/test_create_table_parser.py tests/test_introspect.py tests/test_transform.py",
    ),
    "yamllint==1.38.0": Application(
        "yamllint/cli.py yamllint/config.py", words="tests/test_cli.py tests/test_config.py"
    ),
    "vulture==2.16": Application(
        "vulture/core.py vulture/config.py vulture/utils.py",
        "pytest-cov",
        "--ignore tests/test_script.py --ignore tests/test_pytype.py",
    ),
    "cogapp==3.6.0": Application(
        "cogapp/cogapp.py", words="--deselect cogapp/test_cogapp.py::WritabilityTests"
    ),
}


def install(pin, needs):
    """The application's source, with an environment in it."""
    root = cache_dir("benchmark-applications") / pin.replace("==", "-")
    if not root.exists():
        fetch(Sdist(pin), root)
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python", sys.executable, root / ".venv"], check=True)
        wanted = [
            "--python",
            root / ".venv",
            "--only-binary",
            ":all:",
            pin,
            "pytest",
            *needs.split(),
        ]
        subprocess.run([*uv, "pip", "install", *wanted], check=True)
    return root


def judge(root, application, statements):
    """The status of each mutant of these statements, by its path and id."""
    places = sorted({f"{path}:{m.line}" for path, group in statements for m in group.mutants})
    ids = [f"{path}:{m.id}" for path, group in statements for m in group.mutants]
    cache, key = Cache("benchmark-survivors", dict[str, str]), content_key(root.name, ids)
    if (statuses := cache.get(key)) is None:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            options = ["--python", ".venv/bin/python", "--workers", "1", "--json", report]
            command = [Path(sys.executable).with_name("suitesmith"), "score", *places, *options]
            command += ["--", *application.words.split()]
            subprocess.run(command, cwd=root, stdout=subprocess.DEVNULL, check=True)
            files = json.loads(report.read_bytes())["files"].values()
        statuses = {m["id"]: m["status"] for file in files for m in file["mutants"]}
        cache.put(key, statuses := {name: statuses.get(name, "Ignored") for name in ids})
    return statuses


def draw(pin, application, counts):
    """Groups of survivors with their paths. `counts` gains each category's statuses."""
    root = install(pin, application.needs)
    sources = {path: (root / path).read_text("utf-8") for path in application.modules.split()}
    statements = [
        (path, group._replace(mutants=sorted(group.mutants, key=lambda m: m.id)))
        for path, source in sources.items()
        for group in sorted(
            group_by_statement(source, mutate(source, "default")), key=lambda group: group.line
        )
    ]
    random.Random(0).shuffle(statements)
    found = []
    for start in range(0, len(statements), BATCH):
        statuses = judge(root, application, batch := statements[start : start + BATCH])
        for path, group in batch:
            same = equivalent_mutants(sources[path], group.mutants)
            counts["provably the same", "Survived"] += len(same)
            mutants = {m: statuses[f"{path}:{m.id}"] for m in group.mutants if m.id not in same}
            counts.update((mutant.category, status) for mutant, status in mutants.items())
            survivors = [mutant for mutant, status in mutants.items() if status == "Survived"]
            found += [
                (path, sources[path], g) for g in group_by_statement(sources[path], survivors)
            ]
        if len(found) >= SAMPLE:
            break
    return found[:SAMPLE]


def show(pin, path, source, group):
    print(f"{pin} {path}:{group.line} in {group.function}\n{group.statement}")
    for mutant in sorted(group.mutants, key=lambda mutant: mutant.start):
        print(f"    {source[mutant.start : mutant.end]!r:.70} -> {mutant.replacement!r:.90}")


def shares(worth):
    return f"{sum(worth)} of {len(worth)}"


def main():
    rows = map(json.loads, LABELS.read_bytes().splitlines())
    labels = {(row["application"], row["path"], row["line"]): row["worth"] for row in rows}
    counts, ranked, survivors = Counter(), {}, {}
    for pin, application in APPLICATIONS.items():
        drawn = draw(pin, application, counts)
        for path, source, group in drawn:
            if (pin, path, group.line) not in labels:
                show(pin, path, source, group)
        drawn.sort(key=lambda found: -found[2].weight)  # Ties stay in their random order.
        ranked[pin] = [labels.get((pin, path, group.line)) for path, _, group in drawn]
        survivors[pin] = sum(len(group.mutants) for *_, group in drawn)
    if any(None in worth for worth in ranked.values()):
        raise SystemExit("label the groups above")
    columns = (slice(None), slice(TOP), slice(-TOP, None))
    rows = [
        [pin, str(survivors[pin]), *(shares(worth[part]) for part in columns)]
        for pin, worth in ranked.items()
    ]
    totals = (shares([w for worth in ranked.values() for w in worth[part]]) for part in columns)
    rows.append(["All", str(sum(survivors.values())), *totals])
    header = ["Application", "Survivors", "Groups worth a test", f"First {TOP}", f"Last {TOP}"]
    print(TextTable(header, rows).markdown(), end="\n\n")
    rows = [
        [
            name,
            str(sum(count for (category, _), count in counts.items() if category == name)),
            *(str(counts[name, status]) for status in ("Survived", "NoCoverage")),
        ]
        for name in sorted({category for category, _ in counts})
    ]
    print(TextTable(["Category", "Mutants", "Survived", "Not covered"], rows).markdown())


if __name__ == "__main__":
    main()

"""The seconds that each command and API call takes, on a small input and on a large one.

    python benchmarks/commands.py [--only PATTERN]

The small project has one function. The large one is marshmallow, with its own tests, and the
module is validate.py. Rows are the pipeline's three examples, made distinct and repeated. Each
command is a new process, and the cache starts empty.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from distributions import prepare, timed

from suitesmith.analysis.tables import Table

EXAMPLES = Path(__file__).parents[1] / "conf/examples.jsonl"
SMALL = {
    "pyproject.toml": "",
    "sizes.py": "def is_large(n: int) -> bool:\n    return n >= 100\n",
    "tests/test_sizes.py": "from sizes import is_large\ndef test_it():\n    assert is_large(500)\n",
}
API = "from suitesmith import api; "


def steps(module, folder, rows):
    """By name, the arguments of Python. Later steps use what earlier ones wrote."""
    report, command = folder / "report.json", ["-m", "suitesmith"]
    yield "score", [*command, "score", module, "--json", report]
    yield "score, again", [*command, "score", module]
    mutants = (
        m for file in json.loads(report.read_text())["files"].values() for m in file["mutants"]
    )
    survivor = next(mutant["id"] for mutant in mutants if mutant["status"] == "Survived")
    yield "score --mutant", [*command, "score", "--mutant", survivor]
    yield "merge", [*command, "merge", report, "--markdown", folder / "summary.md"]
    yield "write", [*command, "write", module, "--out", "tests/test_written.py"]
    yield "write --mutant", [*command, "write", "--mutant", survivor, "--out", "tests/test_one.py"]
    yield "accept", [*command, "accept", survivor, "--reason", "to time it"]
    yield "grade", [*command, "grade", write_rows(folder, rows), "--out", folder / "graded.jsonl"]
    tests = write_rows(folder, rows * 100)
    yield "vacuous", [*command, "vacuous", tests, "--out", folder / "labelled.jsonl"]
    yield "api.score, again", ["-c", f"{API}api.score({module!r})"]
    if rows == 3:
        yield "api.write", ["-c", f"{API}api.write({module!r})"]
        yield (
            "api.grade",
            ["-c", f"{API}api.grade('def f(n): return n', 'assert f(1)', function='f')"],
        )
        yield "--help", [*command, "--help"]
        yield "demo", [*command, "demo"]
        yield "init", [*command, "init", folder / "workspace"]


def write_rows(folder, count):
    examples = [json.loads(line) for line in EXAMPLES.read_text().splitlines()]
    with (path := folder / f"{count}.jsonl").open("w") as file:
        for at in range(count):
            row = examples[at % len(examples)]
            row = row | {
                "id": str(at),
                "source": f"{row['source']}\n# {at}\n",
                "target": row["reply"],
            }
            file.write(json.dumps(row) + "\n")
    return path


def measure(root, module, rows, only):
    python = root / ".venv/bin/python"
    written = [
        root / name
        for name in ("tests/test_written.py", "tests/test_one.py", "suitesmith-accepted.jsonl")
    ]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"SUITESMITH_CACHE": folder}
        environment |= {"VIRTUAL_ENV": str(python.parents[1])} if python.exists() else {}
        for name, arguments in steps(module, Path(folder), rows):
            if name == "score" or re.search(only, name):
                command = [sys.executable, "-P", *map(str, arguments)]
                status, output, seconds, _ = timed(command, root, environment)
                for file in written:
                    file.unlink(missing_ok=True)
                if status != 0:
                    sys.exit(f"{name} failed:\n{output}")
                yield name, f"{seconds:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="PATTERN")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name, text in SMALL.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        small = dict(measure(Path(folder), "sizes.py", 3, only))
    project = prepare("marshmallow", sys.executable)
    large = dict(measure(project, "src/marshmallow/validate.py", 300, only))
    rows = [[name, seconds, large.get(name, "")] for name, seconds in small.items()]
    print(Table(["command", "small", "large"], rows).markdown())


if __name__ == "__main__":
    main()

"""The seconds that each command and API call takes, on a small input and on a large one.

    python benchmarks/commands.py [--only PATTERN] [--runs SMALL LARGE]

The small project has one function. The large one is marshmallow, with its own tests, and the
module is validate.py. Rows are the pipeline's three examples, made distinct and repeated. Each
command is a new process, and the cache starts empty. `--runs` names two workspaces with a finished
and committed run, for the commands that read one.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

from distributions import prepare, timed

from suitesmith.analysis.tables import TextTable
from suitesmith.progress import say

EXAMPLES = Path(__file__).parents[1] / "conf/examples.jsonl"
SMALL = {
    "pyproject.toml": "",
    "sizes.py": "def is_large(n: int) -> bool:\n    return n >= 100\n",
    "tests/test_sizes.py": "from sizes import is_large\ndef test_it():\n    assert is_large(500)\n",
}
API = "from suitesmith import api; "
GRADE_EACH = """import json, sys
with api.Runner() as runner:
    for row in map(json.loads, open(sys.argv[1])):
        api.grade(row["source"], row["reply"], function=row["function"], runner=runner)
"""


def steps(module, tests, rows, folder):
    """By name, the arguments of Python. Later steps use what earlier ones wrote."""
    report, command = folder / "report.json", ["-m", "suitesmith"]
    yield "score", [*command, "score", module, "--json", report]
    yield "check", [*command, "check", tests]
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
    yield "api.write", ["-c", f"{API}api.write({module!r})"]
    yield "api.grade", ["-c", API + GRADE_EACH, write_rows(folder, rows)]
    if rows == 3:
        yield "--help", [*command, "--help"]
        yield "demo", [*command, "demo"]
        yield "init", [*command, "init", folder / "workspace"]


def steps_after_a_run(folder):
    yield "compare", ["-m", "suitesmith", "compare", "HEAD:zero", "HEAD:adapter"]
    yield "export", ["-m", "suitesmith", "export", "lora", folder / "adapter"]
    yield "demo, of a run", ["-m", "suitesmith", "demo"]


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


def measure(root, steps_in, only):
    """`steps_in` takes a scratch folder."""
    python = root / ".venv/bin/python"
    written = [
        root / name
        for name in ("tests/test_written.py", "tests/test_one.py", "suitesmith-accepted.jsonl")
    ]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"SUITESMITH_CACHE": folder}
        environment |= {"VIRTUAL_ENV": str(python.parents[1])} if python.exists() else {}
        for name, arguments in steps_in(Path(folder)):
            if name == "score" or re.search(only, name):
                command = [sys.executable, "-P", *map(str, arguments)]
                status, output, seconds, _ = timed(command, root, environment)
                for file in written:
                    file.unlink(missing_ok=True)
                if status != 0:
                    sys.exit(f"{name} failed:\n{output}")
                say(f"{name}: {seconds:.1f} s")
                yield name, f"{seconds:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="PATTERN")
    parser.add_argument("--runs", nargs=2, type=Path, metavar=("SMALL", "LARGE"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in SMALL.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        small = dict(
            measure(Path(folder), partial(steps, "sizes.py", "tests/test_sizes.py", 3), args.only)
        )
    project = prepare("marshmallow", sys.executable)
    large_steps = partial(steps, "src/marshmallow/validate.py", "tests/test_validate.py", 300)
    large = dict(measure(project, large_steps, args.only))
    for figures, workspace in zip((small, large), args.runs or (), strict=False):
        figures.update(measure(workspace, steps_after_a_run, args.only))
    rows = [[name, seconds, large.get(name, "")] for name, seconds in small.items()]
    print(TextTable(["command", "small", "large"], rows).markdown())


if __name__ == "__main__":
    main()

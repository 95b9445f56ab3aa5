"""What `score --since` costs on small pull requests, in plain runs of the project's suite.

    python benchmarks/pull_request.py [--repeats 3] [--workers N] [--only PATTERN] [--python EXE]

The project is marshmallow, with over 1,000 tests. Each change has about ten lines and a test. The
aim is at most two runs for a change that has no miss and edits no old test, and five for any other.
A plain run is that of a fresh checkout, as in CI. Each figure is the least of its repeats.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from distributions import prepare, timed

from suitesmith.analysis.tables import TextTable
from suitesmith.git import git

VALIDATE, FIELDS = "src/marshmallow/validate.py", "src/marshmallow/fields.py"
SCHEMA, TESTS = "src/marshmallow/schema.py", "tests/test_validate.py"


def before(path, marker, text):
    return path, marker, text + marker


def new_test(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return before(TESTS, "def test_length_max", f"def test_new():\n{body}\n\n")


NEW_FUNCTION = before(
    VALIDATE,
    "class Equal(",
    """def has_check_digit(number):
    total = 0
    for place, digit in enumerate(reversed(number)):
        value = int(digit)
        if place % 2:
            value = sum(divmod(value * 2, 10))
        total += value
    return total % 10 == 0


""",
)
NEW_BRANCH = before(
    FIELDS,
    "        if not self.truthy:\n",
    """        if isinstance(value, bytes):
            try:
                text = value.decode()
            except UnicodeError:
                return False
            value = text.strip()
""",
)
IN_A_BUSY_FUNCTION = before(
    SCHEMA,
    "        many = self.many if many is None else bool(many)\n        if self._hooks[PRE_DUMP]",
    """        if hasattr(obj, "for_dump"):
            obj = obj.for_dump()
""",
)
CHANGES = {
    "new function": [
        NEW_FUNCTION,
        new_test(
            "for number in ('79927398713', '18', '0'):",
            "    assert validate.has_check_digit(number) is True",
            "assert validate.has_check_digit('19') is False",
        ),
    ],
    "new branch in an old function": [
        NEW_BRANCH,
        new_test(
            "from marshmallow.fields import Boolean",
            "assert Boolean().deserialize(b' yes ') is True",
            "assert Boolean().deserialize(b'\\xff') is False",
        ),
    ],
    "new branch in a function that many tests run": [
        IN_A_BUSY_FUNCTION,
        new_test(
            "from types import SimpleNamespace",
            "from marshmallow import Schema, fields",
            "source = SimpleNamespace(for_dump=lambda: {'a': 1})",
            "assert Schema.from_dict({'a': fields.Int()})().dump(source) == {'a': 1}",
        ),
    ],
    "new function, with misses": [NEW_FUNCTION, new_test("assert validate.has_check_digit('0')")],
    "new branch with misses, and an old test edited": [
        NEW_BRANCH,
        ("tests/test_deserialization.py", 'deserialize("True") is', 'deserialize(b"True") is'),
    ],
}


def least(command, root, env, repeats):
    """The last status, and the fewest seconds by clock and by processor."""
    runs = [timed(command, root, env) for _ in range(repeats)]
    if runs[-1][0] not in (0, 1):
        sys.exit(runs[-1][1])
    return runs[-1][0], min(run[2] for run in runs), min(run[3] for run in runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--workers", help="default: one a core")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the changes to measure")
    parser.add_argument("--python", default=sys.executable, help="the project's interpreter")
    args = parser.parse_args()
    installed, rows = prepare("marshmallow", args.python), []
    python = installed / ".venv/bin/python"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        shutil.copytree(installed, root, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        (root / ".gitignore").write_text("__pycache__\n")
        for words in "init", "add .", "-c user.name=a -c user.email=a@example.com commit -m base":
            git(root, *words.split())
        env = os.environ | {"SUITESMITH_CACHE": f"{folder}/cache"}
        plain = [python, "-m", "pytest", "-q", "-o", "pythonpath=src"]
        cold = env | {"PYTHONDONTWRITEBYTECODE": "1"}
        _, clock, processor = least(plain, root, cold, args.repeats)
        warm = env | {"PYTHONDONTWRITEBYTECODE": ""}
        _, warm_clock, _ = least(plain, root, warm, args.repeats + 1)
        gate = [sys.executable, "-m", "suitesmith", "score", "src", "--since", "HEAD"]
        gate += ["--max-survivors", "0", "--python", python]
        gate += ["--workers", args.workers] if args.workers else []
        for name in filter(re.compile(args.only).search, CHANGES):
            for path, old, new in CHANGES[name]:
                text = (root / path).read_text()
                assert old in text, old
                (root / path).write_text(text.replace(old, new, 1))
            status, seconds, used = least(gate, root, env, args.repeats)
            ratios = f"{seconds / clock:.1f}", f"{used / processor:.1f}"
            rows.append([name, "fails" if status else "passes", f"{seconds:.1f}", *ratios])
            git(root, "checkout", "--", ".")
    print(f"A plain run takes {clock:.1f} s, and {warm_clock:.1f} s once its bytecode is cached.\n")
    header = ["change", "gate", "seconds", "plain runs", "in processor time"]
    print(TextTable(header, rows).markdown())


if __name__ == "__main__":
    main()

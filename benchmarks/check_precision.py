"""Does `check` name the tests that check nothing, and only those?

    python benchmarks/check_precision.py [--dev] [NAME ...]

The suite of a well-kept package is checked twice. As it is, few of its tests should be named, and
they are listed for a reader to judge. Then up to 25 tests that hold their own checks have them
removed or weakened, in one of five ways, and should be named if they still pass. A hash of a test's
name decides whether it is taken, and the way.
"by text" counts what the cheapest trick names: a test with no word like `assert` in its own code.
The rules were tuned on the `--dev` packages only.
"""

import argparse
import ast
import re
import sys
import zlib
from collections import Counter
from hashlib import md5

from distributions import Subject, prepare
from msgspec.structs import replace

from suitesmith.check import CheckReport, Subjects, Tests, check_tests
from suitesmith.check.observing import observe
from suitesmith.check.unchecked import TestCode
from suitesmith.guest.case_names import function_of
from suitesmith.runner import Runner
from suitesmith.runner.secrets import Secrets
from suitesmith.score import open_project
from suitesmith.suites.asserts import raises_call
from suitesmith.suites.checks import can_fail, condition_of, helpers_in, is_real_check
from suitesmith.suites.script import Script
from suitesmith.suites.syntax import is_literal, last_name

# In place of a module, each has a pattern for its test files.
DEV = {
    "inflection": Subject("0.5.1", "test_*.py"),
    "addict": Subject("2.4.0", "test_*.py"),
    "toolz": Subject("1.0.0", "toolz/tests/test_[dr]*.py"),
    "pyjwt": Subject("2.10.1", "tests/test_api_jwt.py"),
    "jsonpointer": Subject("3.0.0", "tests.py"),
    "shortuuid": Subject("1.0.13", "shortuuid/test_*.py"),
}
REPORTED = {
    "itsdangerous": Subject("2.2.0", "tests/**/test_*.py", "freezegun"),
    "cachetools": Subject("5.5.2", "tests/test_*.py"),
    "w3lib": Subject("2.2.1", "tests/test_h*.py"),
    "hyperframe": Subject("6.1.0", "tests/test_f*.py"),
    "colorama": Subject("0.4.6", "colorama/tests/*_test.py"),
    "schedule": Subject("1.2.2", "test_*.py", "pytz"),
    "blinker": Subject("1.9.0", "tests/test_*.py", "pytest-asyncio==0.23.8"),
    "tinydb": Subject("4.8.0", "tests/test_[mou]*.py", "pytest-cov pyyaml", is_installable=False),
    "annotated-types": Subject("0.7.0", "tests/test_*.py"),
    "cssselect": Subject("1.3.0", "tests/test_*.py", "lxml"),
}
SAMPLE = 25
WAYS = {
    "removed": "{}",
    "or True": "assert ({}) or True",
    "itself": "_found = {}; assert _found == _found",
    "not None": "assert ({}) is not None",
    "unequal": "assert ({}) != 'something else'",
}


class Weakening(ast.NodeTransformer):
    """Keeps the calls that a test makes, and takes away what it says of them."""

    def __init__(self, way, helpers):
        self._form, self._helpers = WAYS[way], helpers

    def visit_With(self, node):
        self.generic_visit(node)
        for item in node.items:
            if is_real_check(item.context_expr, self._helpers) is not None:
                return ast.parse(_suppressed(ast.unparse(node.body))).body
        return node

    def visit_Assert(self, node):
        return self._weakened(node.test)

    def visit_Expr(self, node):
        if is_real_check(call := node.value, self._helpers) is None:
            return node
        if raises_call(node):
            action, *arguments = call.args[2 if "Regex" in last_name(call) else 1 :]
            return ast.parse(_suppressed(ast.unparse(ast.Call(action, arguments, [])))).body
        if last_name(call) == "fail" or not call.args or last_name(call).startswith("assert_"):
            return ast.Pass()
        return self._weakened(condition_of(call) or call.args[0])

    def _weakened(self, condition):
        match condition:
            case ast.Compare(left, [operator], [right]):
                calls = [sum(isinstance(n, ast.Call) for n in ast.walk(s)) for s in (left, right)]
                is_right = is_literal(left) or isinstance(operator, ast.In | ast.NotIn)
                is_right |= not calls[0] and calls[1] > 0 and not last_name(right)[:1].isupper()
                condition = right if is_right else left
            case ast.UnaryOp(ast.Not(), operand) | ast.Call(ast.Name("isinstance"), [operand, _]):
                condition = operand
        return ast.parse(self._form.format(ast.unparse(condition))).body


def _suppressed(code):
    return "try:\n    " + code.replace("\n", "\n    ") + "\nexcept Exception:\n    pass"


def weakened(text):
    """The file with its tests weakened, and the way for each. Comments inside them are kept."""
    script, ways = Script(text), {}
    helpers = helpers_in(script.tree)
    for name, test in script.tests.items():
        way = list(WAYS)[zlib.crc32(name.encode()) % len(WAYS)]
        without = Weakening("removed", helpers).visit(ast.parse(ast.unparse(test)))
        if can_fail(test, {}) and not can_fail(without, helpers):
            ways[name] = way
            for node in test.body:
                new = Weakening(way, helpers).visit(ast.parse(ast.unparse(node)))
                if ast.dump(new) != ast.dump(ast.parse(ast.unparse(node))):
                    lines = ast.unparse(new).replace("\n", f"\n{script.margin(node)}")
                    script.replace(node, lines)
    return script.edited(), ways


def passing(report):
    """The test functions of which every case passed."""
    others = {*report.set_aside, *report.skipped, *(f.test for f in report.expected_failures)}
    return set(map(function_of, report.cases)) - set(map(function_of, others))


def named_by_text(texts):
    """The tests that hold no word like `assert`. `texts` has each file's text, by path."""
    return {
        f"{path}::{name}"
        for path, text in texts.items()
        for name, test in Script(text).tests.items()
        if not re.search("assert|raises|warns|fail|check|verify", ast.unparse(test.body), re.I)
    }


def as_it_is(runner, tests):
    """Most tests are safe from being named by their checks alone, and need meet no mutant."""
    candidates = Subjects().candidates(tests, Secrets())
    observed = observe(runner, tests, candidates, untruncated=False)
    code = TestCode(tests, observed.seen)
    passed = {function_of(case.name) for case in observed.run.cases if case.outcome == "passed"}
    doubtful = {function_of(name) for name in observed.seen if code.needs_all_kills(name)} & passed
    report = CheckReport()
    if doubtful:
        others = set(map(function_of, observed.run.names)) - doubtful
        report = check_tests(runner, tests.without(others), only=lambda _: True)
    for found in filter(None, (report.error, *report.failing, *report.flaky, *report.unchecked)):
        print(f"  as it is: {str(found)[:300]}")
    by_text = passed & named_by_text({path: tests.text_of(path) for path in tests.paths})
    counts = {"tests": len(passed), "named": len(report.unchecked), "named by text": len(by_text)}
    return passed, Counter(counts)


def when_weakened(runner, tests, passed):
    texts, ways, counts = {}, {}, Counter()
    for path in tests.paths:
        texts[path], own = weakened(tests.text_of(path))
        ways |= {f"{path}::{name}": way for name, way in own.items()}
    sample = sorted(passed & ways.keys(), key=lambda name: md5(name.encode()).digest())[:SAMPLE]
    if not sample:
        return counts
    chosen = replace(tests, paths=sorted(sample), unsaved=texts, seconds=20)
    report = check_tests(runner, chosen, only=lambda _: True)
    named, by_text = {found.test for found in report.unchecked}, named_by_text(texts)
    counts["found by text"] = len(by_text & passing(report).intersection(sample))
    for test in sorted(passing(report).intersection(sample)):
        counts.update({"weakened": 1, "found": int(test in named)})
        counts.update({ways[test]: 1, f"{ways[test]}, found": int(test in named)})
        if test not in named:
            print(f"  not named: {test} ({ways[test]})")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--dev", action="store_true")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    subjects, total = DEV if args.dev else REPORTED, Counter()
    for name in args.names or subjects:
        root = prepare(name, sys.executable, subjects)
        files = sorted(root.glob(subjects[name].module))
        project, paths, *_ = open_project(files, files, str(root / ".venv/bin/python"))
        with Runner() as runner:
            passed, counts = as_it_is(runner, tests := Tests(project, paths))
            counts += when_weakened(runner, tests, passed)
        print(name, dict(counts))
        total += counts
    print("all", dict(total))


if __name__ == "__main__":
    main()

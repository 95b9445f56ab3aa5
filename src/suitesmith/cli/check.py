"""Check a test file, whoever wrote it: which tests fail, are flaky or check nothing, and what the
rest miss. The tests run on a confined copy of the project, against mutants of the source.

  suitesmith check tests/test_cart.py
  suitesmith check --since main --json
  suitesmith check tests/test_cart.py --fix -- -m "not slow"

Words after `--` go to pytest, and [tool.suitesmith] applies as for `score`. The status is 1 if a
test fails, is flaky or cannot fail. No file is changed without --fix.
"""

import argparse
import json
import math
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from suitesmith.check import CheckReport, Subjects, Tests, check_tests
from suitesmith.check.changed import changed_tests
from suitesmith.check.fixing import fix_files
from suitesmith.check.summary import MAX_CHARACTERS, summary_of
from suitesmith.check.wording import summary_lines
from suitesmith.cli.options import add_python_option, add_runner_options, sandbox_from
from suitesmith.cli.terminal import printable
from suitesmith.guest.case_names import function_of
from suitesmith.mutants import CATALOGUES
from suitesmith.progress import say
from suitesmith.records.jsonl import write_rows
from suitesmith.records.outputs import check_output, rows_kind
from suitesmith.runner import Runner
from suitesmith.runner.advice import advice_on
from suitesmith.runner.secrets import find_secrets
from suitesmith.score import Scope, SourceSpec, open_project
from suitesmith.score.settings import workers_for

_TABLE = rows_kind("table", lambda row: row.keys() == {"mutant", "caught", "run_by", "killed_by"})


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tests",
        nargs="*",
        metavar="TESTS",
        help="test files, folders or pytest node ids (default: what pytest finds)",
    )
    parser.add_argument(
        "--source",
        action="append",
        default=[],
        type=SourceSpec.parse,
        help="a file, a folder or file.py::Name to mutate (default: what the tests are about)",
    )
    parser.add_argument("--since", metavar="REV", help="only tests added or changed since then")
    parser.add_argument(
        "--fix", action="store_true", help="fill each `== ...` from execution, add missing imports"
    )
    parser.add_argument("--json", action="store_true", help="print one line of JSON, not text")
    parser.add_argument("--all", action="store_true", help="leave nothing out to save room")
    parser.add_argument(
        "--table",
        type=Path,
        metavar="OUT",
        help="write which tests kill each mutant, as JSON Lines",
    )
    parser.add_argument("--force", action="store_true", help="replace a file that is not a table")
    parser.add_argument("--mutants", choices=CATALOGUES, help="the catalogue (default: default)")
    add_python_option(parser)
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    files = [Path(test.partition("::")[0]) for test in args.tests]
    in_project = [source.path for source in args.source] or files or [Path()]
    project, paths, settings, granted = open_project(in_project, args.tests, args.python)
    if args.table:
        check_output(args.table, _TABLE, force=args.force)
    tests = Tests(project, paths or settings.tests, settings.pytest_arguments(args.pytest_args))
    subjects = Subjects(
        named=args.source,
        catalogue=args.mutants or settings.mutants,
        scope=settings.narrowed(Scope()),
        omit=settings.omit,
    )
    only = None
    if args.since:
        tests, only = _since(tests, args.since)
    report, fixed = CheckReport(), []
    with Runner(sandbox := sandbox_from(args, granted)) as runner:
        if tests.paths or not args.since:
            fixed = fix_files(runner, tests, subjects) if args.fix else []
            workers = workers_for(args.workers or settings.workers, sandbox)
            report = check_tests(runner, tests, subjects, only=only, workers=workers)
    redact = find_secrets(project, sandbox).redact
    if args.table:
        write_rows(args.table, _table_rows(report, redact))
    summary = summary_of(report, fixed, math.inf if args.all else MAX_CHARACTERS)
    if args.json:
        print(redact(json.dumps(msgspec.to_builtins(summary), separators=(",", ":"))))
    elif args.since and not (report.cases or report.error):
        print(printable(f"No test has been added or changed since {args.since}."))
    else:
        print(*(printable(redact(line)) for line in summary_lines(summary)), sep="\n")
    messages = [report.error or "", *(found.message for found in report.failing)]
    for hint in advice_on("\n".join(messages), project, sandbox):
        say(hint)
    return 0 if report.is_sound else 1


def _since(tests: Tests, revision: str) -> tuple[Tests, Callable[[str], bool]]:
    """Narrow `tests` to the changed files. Also returns a predicate for the changed tests."""
    changed = changed_tests(tests.project, revision)
    paths = []
    for file in changed:
        if any(map(Path(file).is_relative_to, tests.paths or ["."])):
            paths.append(file)
        paths += [node for node in tests.paths if node.startswith(f"{file}::")]

    def is_changed(case: str) -> bool:
        file, _, name = function_of(case).partition("::")
        return name in changed.get(file, ())

    return replace(tests, paths=paths), is_changed


def _table_rows(report: CheckReport, redact: Callable[[str], str]) -> list[dict[str, object]]:
    return [
        {
            "mutant": row.id,
            "caught": row.caught,
            "run_by": [*map(redact, row.reached_by)],
            "killed_by": {redact(test): kill for test, kill in row.kills.items()},
        }
        for row in report.table
    ]

"""Mutation-test a file or package against its own tests.

Each mutant is one small change to the code. The tests run on a confined copy of the project, and
the mutants that they miss are shown as diffs. A rerun redoes only what your edits affect.

  suitesmith score src/shop --tests tests
  suitesmith score src/shop --since main --fail-under 80

`# pragma: no mutate` exempts a line, or the function or class that starts on it. Options can be
kept under [tool.suitesmith] in pyproject.toml.
"""

import argparse
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from suitesmith.cli.options import add_runner_options, sandbox_from
from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.mutants import CATALOGUES
from suitesmith.progress import say
from suitesmith.records.files import write_json
from suitesmith.records.mutant import Mutant, Verdict
from suitesmith.score import FileScore, Score, open_project, score_project, stryker_report

_DIFF_LINES = 6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a Python file or a folder")
    parser.add_argument(
        "--tests",
        action="extend",
        nargs="+",
        metavar="TESTS",
        help="test files, folders or pytest node ids (default: what pytest finds)",
    )
    parser.add_argument("--json", type=Path, metavar="OUT", help="write Stryker's JSON report")
    parser.add_argument("--html", type=Path, metavar="OUT", help="write a page to browse")
    parser.add_argument(
        "--fail-under", type=_percent, metavar="PERCENT", help="exit with 1 below this score"
    )
    parser.add_argument("--since", metavar="REV", help="only lines changed since a git revision")
    parser.add_argument("--mutants", choices=CATALOGUES, help="the catalogue (default: default)")
    parser.add_argument(
        "--python", help="the project's interpreter (default: the active environment, or .venv)"
    )
    parser.add_argument("--no-cache", action="store_true", help="judge every mutant again")
    add_runner_options(parser)


def _percent(text: str) -> float:
    if not 0 <= (value := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 100")
    if 0 < value < 1:
        raise argparse.ArgumentTypeError(f"it is a percentage; did you mean {100 * value:g}?")
    return value


def run(args: argparse.Namespace) -> int:
    project, tests, settings, sandbox = open_project(args.source, args.tests or (), args.python)
    for out in filter(None, (args.json, args.html)):
        if out.suffix == ".py" or out.is_dir():
            raise InputError(f"{out} is no place for a report")

    score = score_project(
        project,
        args.source,
        tests or settings.tests,
        catalogue=args.mutants or settings.mutants,
        omit=settings.omit,
        since=args.since,
        reuse=not args.no_cache,
        workers=args.workers or settings.workers,
        sandbox=sandbox_from(args, sandbox),
    )
    if args.json:
        write_json(args.json, stryker_report(score))
    if args.html:
        from suitesmith.analysis.viewer import write_viewer

        write_viewer(stryker_report(score), args.html)
    for line in _summary(score):
        print(printable(line))

    threshold = settings.fail_under if args.fail_under is None else args.fail_under
    if threshold and (score.percent or 0) < threshold and (score.counts or not args.since):
        say(f"suitesmith: the score does not reach {threshold:g}%")
        return 1
    return 0


def _summary(score: Score) -> Iterator[str]:
    named = [(os.path.relpath(Path(score.root, file.path)), file) for file in score.files]
    for name, file in named:
        for mutant, verdict in file.verdicts:
            if verdict is Verdict.SURVIVED:
                yield f"{name}:{mutant.line}: survived ({mutant.category})"
                yield from _diff(file, mutant)
                yield ""
    for name, file in named:
        if uncovered := [m for m, verdict in file.verdicts if verdict is Verdict.NOT_COVERED]:
            yield f"{name}: not covered, no test runs {_line_list(uncovered)}"
        if file.ignored:
            yield f"{name}: skipped by pragma, {_line_list(file.ignored)}"
    if score.percent is None:
        yield "No mutants, so no score."
        return
    counts = score.counts
    each = ", ".join(f"{counts[verdict]} {verdict.replace('_', ' ')}" for verdict in Verdict)
    yield f"{counts.total()} mutants: {each}"
    reused = f" ({score.reused} verdicts kept from an earlier run)" if score.reused else ""
    yield f"Mutation score: {score.percent:.1f}%{reused}"


def _diff(file: FileScore, mutant: Mutant) -> Iterator[str]:
    source = file.source
    head = source[source.rfind("\n", 0, mutant.start) + 1 : mutant.start]
    tail = source[mutant.end :].partition("\n")[0] if head or mutant.replacement else ""
    for sign, middle in ("-", source[mutant.start : mutant.end]), ("+", mutant.replacement):
        lines = (head + middle + tail).splitlines()
        yield from (f"  {sign} {line}" for line in lines[:_DIFF_LINES])
        if len(lines) > _DIFF_LINES:
            yield f"  {sign} ..."


def _line_list(mutants: Iterable[Mutant]) -> str:
    lines = sorted({mutant.line for mutant in mutants})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"line{'s' * (len(lines) > 1)} {spans}"

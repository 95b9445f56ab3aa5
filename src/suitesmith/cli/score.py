"""Mutation-test a file or package against its own tests.

Each mutant is one small change to the code. The tests run on a confined copy of the project, and
the mutants that they miss are shown as diffs.

  suitesmith score src/shop --tests tests
  suitesmith score src/shop/cart.py::Cart -- -m "not slow"
  suitesmith score src/shop --since main --max-survivors 0

Words after `--` go to pytest. `# pragma: no mutate` exempts a line, or the function or class that
starts on it. Options can be kept under [tool.suitesmith] in pyproject.toml.
"""

import argparse
import glob
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from suitesmith.cli.options import add_python_option, add_runner_options, sandbox_from
from suitesmith.cli.reporting import add_report_options, checked_outputs, gate, report
from suitesmith.mutants import CATALOGUES
from suitesmith.progress import say
from suitesmith.score import Interrupted, Scope, Score, SourceSpec, open_project, score_project
from suitesmith.score.revisions import untracked
from suitesmith.score.settings import OpenedProject, default_sources
from suitesmith.score.sources import source_of_mutant


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        type=SourceSpec.parse,
        metavar="SOURCE",
        help="a file, a folder, file.py::Name or file.py:LINE (default: the settings, or src)",
    )
    parser.add_argument(
        "--mutant", action="append", default=[], metavar="ID", help="judge just this one again"
    )
    parser.add_argument(
        "--since", metavar="REV", help="count only misses in changed code, or that REV caught"
    )
    parser.add_argument(
        "--tracked-only",
        action="store_true",
        help="leave out the files that `git add` has not seen",
    )
    parser.add_argument("--shard", type=_shard, metavar="I/N", help="only this part of the mutants")
    parser.add_argument(
        "--max-time", type=_seconds, metavar="SECONDS", help="stop then, with the verdicts so far"
    )
    add_project_options(parser)
    add_report_options(parser)
    add_runner_options(parser)


def add_project_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tests",
        action="extend",
        nargs="+",
        metavar="TESTS",
        help="test files, folders or pytest node ids (default: what pytest finds)",
    )
    parser.add_argument("--mutants", choices=CATALOGUES, help="the catalogue (default: default)")
    add_python_option(parser)
    parser.add_argument("--no-cache", action="store_true", help="judge every mutant again")


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not one of 1/N to N/N")
    return int(found[1]), int(found[2])


def _seconds(text: str) -> float:
    if not 0 < (value := float(text)) < 1e9:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0")
    return value


def run(args: argparse.Namespace) -> int:
    sources = args.sources or [source_of_mutant(name) for name in args.mutant] or default_sources()
    opened = open_from_args(args, sources)
    # Exclude the reports from the project's copy, so that a new one is not seen as a change.
    project, root = opened.project, Path(opened.project.root)
    inside = (out.relative_to(root) for out in checked_outputs(args) if out.is_relative_to(root))
    others = untracked(root, whole_folders=True) if args.tracked_only else []
    left_out = [f"./{glob.escape(str(path))}" for path in (*inside, *others)]
    opened = opened._replace(project=replace(project, exclude=(*project.exclude, *left_out)))
    scope = Scope(ids=tuple(args.mutant), shard=args.shard)
    try:
        score = score_from_args(args, opened, sources, scope, args.since, args.max_time)
    except Interrupted as interrupted:
        report(interrupted.score, args)
        return gate(interrupted.score, args, opened.settings) or 130
    report(score, args, every=bool(args.mutant))
    if score.stopped and not score.counts:
        say(f"suitesmith: nothing was judged: --max-time ran out while it was {score.stopped}")
        return 1
    return gate(score, args, opened.settings)


def open_from_args(args: argparse.Namespace, sources: Sequence[SourceSpec]) -> OpenedProject:
    """Open the project that holds `sources`, and apply the command line's sandbox options."""
    opened = open_project([source.path for source in sources], args.tests or (), args.python)
    return opened._replace(sandbox=sandbox_from(args, opened.sandbox))


def score_from_args(
    args: argparse.Namespace,
    opened: OpenedProject,
    sources: Sequence[SourceSpec],
    scope: Scope,
    since: str | None = None,
    max_time: float | None = None,
) -> Score:
    """Score with the options of `add_project_options`, falling back on the project's settings."""
    project, tests, settings, sandbox = opened
    return score_project(
        project,
        sources,
        tests or settings.tests,
        pytest_args=settings.pytest_arguments(args.pytest_args),
        catalogue=args.mutants or settings.mutants,
        omit=settings.omit,
        since=since,
        scope=settings.narrowed(scope),
        reuse=not args.no_cache and not scope.ids,
        max_time=max_time,
        workers=args.workers or settings.workers,
        sandbox=sandbox,
    )

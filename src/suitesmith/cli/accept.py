"""Take mutants out of the score and the gate, by recording them in a file to commit.

  suitesmith accept src/shop/prices.py:compare:2:11-2:22:Gt --reason "50 can't occur"
  suitesmith accept --all src/shop

With --all it accepts whatever the tests miss today, so that a whole run fails only on new
misses; `score --since` needs no such start. An entry follows its statement through moves and
renames, and goes stale when the statement changes.
"""

import argparse
import os
from pathlib import Path

from suitesmith.cli.options import add_runner_options
from suitesmith.cli.score import add_project_options, open_from_args, score_from_args
from suitesmith.cli.terminal import printable
from suitesmith.errors import InputError
from suitesmith.score import Scope, SourceSpec
from suitesmith.score.accepted import ACCEPTED_FILE, Accepted
from suitesmith.score.settings import default_sources
from suitesmith.score.sources import source_of_mutant


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="ID",
        help="as `score` prints it; with --all, sources (default: the settings, or src)",
    )
    parser.add_argument("--reason", metavar="TEXT", help="why no test can or should catch it")
    parser.add_argument("--all", action="store_true", help="every mutant that the tests miss now")
    add_project_options(parser)
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.all and not (args.names and (args.reason or "").strip()):
        raise InputError("give a mutant's ID and a --reason, or --all")
    to_source = SourceSpec.parse if args.all else source_of_mutant
    sources = [to_source(name) for name in args.names] or default_sources()
    opened = open_from_args(args, sources)
    ids = args.names
    if args.all:
        missed = score_from_args(args, opened, sources, Scope()).missed()
        ids = [file.id_of(mutant) for file, mutant, _ in missed]
    accepted = Accepted(opened.project, args.mutants or opened.settings.mutants)
    count = accepted.add(ids, args.reason or "missed when the baseline was made", opened.sandbox)
    file = os.path.relpath(Path(opened.project.root, ACCEPTED_FILE))
    print(printable(f"{count} accepted in {file}" if count else "Nothing to accept."))
    return 0

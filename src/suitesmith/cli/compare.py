"""Test whether two runs of the pipeline differ by more than chance.

A and B are DVC experiments, git revisions or `workspace`. Every arm that both have is compared
with itself, function by function, as B minus A. Add `:ARM` to choose arms. The metric and the
tests are those that B declared. Runs on different pools, or with different mutants, are refused.

examples:
  suitesmith compare main rank-8                 an experiment against a branch
  suitesmith compare HEAD                        the workspace against the last commit
  suitesmith compare main:style rank-8:adapter   one arm against another
"""

import argparse
from pathlib import Path

import msgspec

from suitesmith.analysis.results import LEVELS
from suitesmith.errors import require_extra
from suitesmith.records.files import write_json
from suitesmith.records.outputs import check_output, json_kind

_COMPARISON = json_kind("comparison", lambda old: {"contrasts", "unchanged"} <= old.keys())


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="the baseline, as REVISION or REVISION:ARM")
    parser.add_argument(
        "new", metavar="B", nargs="?", default="workspace", help="the same (default: workspace)"
    )
    parser.add_argument("--metric", help="another metric, such as cosmic_ray_score")
    parser.add_argument("--harness", choices=LEVELS, help="another harness level")
    parser.add_argument("--json", type=Path, metavar="OUT", help="also write the figures here")
    parser.add_argument("--force", action="store_true", help="let OUT replace another kind of file")


def run(args: argparse.Namespace) -> int:
    require_extra("pipeline", "dvc", "scipy", "tabulate")
    from suitesmith.analysis.compare import ComparedRun, compare, describe
    from suitesmith.pipeline.revisions import read_scores

    if args.json:
        check_output(args.json, _COMPARISON, force=args.force)
    sides = []
    for word in (args.old, args.new):
        revision, _, arm = word.partition(":")
        sides.append(ComparedRun(revision, read_scores(revision), arm or None))
    old, new = sides
    declared = new.scores.settings
    settings = msgspec.structs.replace(
        declared, metric=args.metric or declared.metric, level=args.harness or declared.level
    )
    comparison = compare(old, new, settings)
    print(describe(comparison))
    if args.json:
        write_json(args.json, comparison)
    return 0

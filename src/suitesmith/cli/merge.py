"""Join the JSON reports of `score --shard` into the result of one whole run.

  suitesmith merge shard-*.json --html report.html --fail-under 80

The gate's settings are read from the pyproject.toml of the current folder's project.
"""

import argparse
from pathlib import Path

from suitesmith.cli.reporting import add_report_options, checked_outputs, gate, report
from suitesmith.runner.project import find_root
from suitesmith.score.merging import merge_reports
from suitesmith.score.settings import read_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "reports", nargs="+", type=Path, metavar="REPORT", help="one for each shard"
    )
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    checked_outputs(args, args.reports)
    settings = read_settings(find_root(Path()))
    score = merge_reports(args.reports)
    report(score, args)
    return gate(score, args, settings)

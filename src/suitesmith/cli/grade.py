"""Grade model replies in bulk.

ROWS is JSON Lines with `id`, `function`, `source` (the module `solution`) and `reply`. Each reply
becomes a suite, execution fills its expected values, and mutants score it. OUT gets a row for each,
in order, with `valid`, `grounded_valid`, `mutants`, `killed`, `score`, `suite` and `reason`.

  suitesmith grade replies.jsonl --out graded.jsonl --harness study
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import asdict

from suitesmith.cli.options import add_runner_options, sandbox_from
from suitesmith.cli.terminal import print_summary
from suitesmith.errors import InputError
from suitesmith.grade.grading import grade
from suitesmith.grade.request import check_request
from suitesmith.mutants import CATALOGUES, Catalogue
from suitesmith.progress import track
from suitesmith.records.files import as_read
from suitesmith.records.grade import Grade, Level
from suitesmith.records.jsonl import (
    errors_at_line,
    parse_object,
    read_lines,
    rereadable,
    to_record,
    write_rows,
)
from suitesmith.records.outputs import check_output, rows_kind
from suitesmith.records.task import Task
from suitesmith.runner import Runner, run_each
from suitesmith.runner.project import MAX_SOURCE_BYTES

_SHARES = ("pass_rate", "line_coverage", "branch_coverage")
_SUMMED = ("valid", "grounded_valid", "score", *_SHARES)
_GRADES = rows_kind("file of grades", lambda row: {"grounded_valid", "verdicts"} <= row.keys())


class _Row(Struct, frozen=True):
    id: str | int
    function: str
    source: str
    reply: str | None

    def task(self) -> Task:
        return Task(id=str(self.id), source=as_read(self.source), function=self.function)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", type=Path, metavar="ROWS", help="the replies")
    parser.add_argument("--out", type=Path, required=True, help="where the grades go")
    parser.add_argument("--force", action="store_true", help="replace an OUT that holds no grades")
    parser.add_argument(
        "--harness",
        choices=get_args(Level),
        default="repair",
        help="written: the reply as it stands, without its failing tests; study: the published "
        "protocol; repair (default): mend the reply and fill every kind of expected value; "
        "search: also add tests for the surviving mutants",
    )
    parser.add_argument(
        "--mutants", choices=CATALOGUES, default="study", help="the catalogue (default: study)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for level search (default: 0)")
    parser.add_argument(
        "--coverage", action="store_true", help="also measure line and branch coverage"
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    check_output(args.out, _GRADES, force=args.force, inputs=[args.rows])
    with rereadable(args.rows) as path:
        # A first pass finds a bad row before any work is done.
        if not (count := sum(1 for _ in _rows(path, args, check=True))):
            raise InputError(f"{args.rows} has no rows")
        job = partial(_grade, args.harness, args.mutants, args.seed, args.coverage)
        rows = _rows(path, args, check=False)
        grades = run_each(job, rows, workers=args.workers, sandbox=sandbox_from(args))
        totals: defaultdict[str, float] = defaultdict(float)
        write_rows(args.out, _tallied(track(grades, "grading", total=count), totals))
    print_summary(*_summary(totals, count, args), out=args.out)
    return 0


def _rows(path: Path, args: argparse.Namespace, *, check: bool) -> Iterator[_Row]:
    for number, line in read_lines(path):
        with errors_at_line(args.rows, number):
            row = to_record(parse_object(line), _Row)
            if check:
                _check_sizes(row)
                check_request(row.task(), args.harness, args.mutants)
        yield row


def _check_sizes(row: _Row) -> None:
    for name, text in (("source", row.source), ("reply", row.reply or "")):
        if len(text) > MAX_SOURCE_BYTES:
            raise ValueError(f"`{name}` may hold {MAX_SOURCE_BYTES:,} characters")


def _grade(
    level: Level, catalogue: Catalogue, seed: int, coverage: bool, runner: Runner, row: _Row
) -> tuple[str | int, Grade]:
    reply = as_read(row.reply or "")
    try:
        result = grade(runner, row.task(), reply, level, catalogue, seed=seed, coverage=coverage)
    except InputError as error:
        raise InputError(f"row {row.id}: {error}") from None
    return row.id, result


def _tallied(
    grades: Iterable[tuple[str | int, Grade]], totals: defaultdict[str, float]
) -> Iterator[object]:
    """Yield each grade as an output row, and add its figures to `totals`."""
    for given_id, result in grades:
        for name in _SUMMED:
            totals[name] += getattr(result, name) or 0
        totals["scored"] += result.mutants > 0
        yield asdict(result) | {"id": given_id}


def _summary(totals: dict[str, float], count: int, args: argparse.Namespace) -> Iterator[str]:
    how = "as written after the study's trimming" if args.harness == "study" else "as written"
    scored = int(totals["scored"])
    score = f"mean score {totals['score'] / scored:.3f}" if scored else "no score"
    unscored = f" ({count - scored} with no mutants left out)" if scored < count else ""
    yield (
        f"{count} graded: {totals['valid']:.0f} valid {how}, {totals['grounded_valid']:.0f} "
        f"valid at level {args.harness}, {score}{unscored}"
    )
    if args.coverage:
        shares = (f"{name.replace('_', ' ')} {totals[name] / count:.1%}" for name in _SHARES)
        yield f"mean {', '.join(shares)}"

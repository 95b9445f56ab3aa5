"""Grade model replies in bulk.

ROWS is JSON Lines with `id`, `function`, `source` (the module `solution`) and `reply`. Each reply
becomes a suite, execution fills its expected values, and mutants score it. OUT gets a row for each,
in order, with `valid`, `grounded_valid`, `mutants`, `killed`, `score`, `suite` and `reason`.

  suitesmith grade replies.jsonl --out graded.jsonl --harness study
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import asdict

from suitesmith.cli.options import add_runner_options, sandbox_from
from suitesmith.errors import InputError
from suitesmith.grade.grading import grade
from suitesmith.mutants import CATALOGUES, Catalogue, parse
from suitesmith.progress import track
from suitesmith.records.files import as_read
from suitesmith.records.grade import Grade, Level
from suitesmith.records.jsonl import parse_object, read_lines, to_record, write_rows
from suitesmith.records.outputs import check_output, rows_kind
from suitesmith.records.task import Task
from suitesmith.runner import Runner, run_each
from suitesmith.runner.project import MAX_SOURCE_BYTES

_GRADES = rows_kind("file of grades", lambda row: {"grounded_valid", "verdicts"} <= row.keys())


class _Row(Struct, frozen=True):
    id: str | int
    function: str
    source: str
    reply: str | None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", type=Path, metavar="ROWS", help="the replies")
    parser.add_argument("--out", type=Path, required=True, help="where the grades go")
    parser.add_argument("--force", action="store_true", help="replace an OUT that holds no grades")
    parser.add_argument(
        "--harness",
        choices=get_args(Level),
        default="repair",
        help="study: the published protocol; repair (default): mend the reply and fill every kind "
        "of expected value; search: also add tests for the surviving mutants",
    )
    parser.add_argument(
        "--mutants", choices=CATALOGUES, default="study", help="the catalogue (default: study)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for level search (default: 0)")
    add_runner_options(parser)


def run(args: argparse.Namespace) -> int:
    check_output(args.out, _GRADES, force=args.force, inputs=[args.rows])
    with ExitStack() as stack:
        path = args.rows
        if path.exists() and not (path.is_file() or path.is_dir()):  # A pipe can be read only once.
            copy = stack.enter_context(tempfile.NamedTemporaryFile(buffering=0))
            shutil.copyfileobj(stack.enter_context(path.open("rb")), copy)
            path = Path(copy.name)
        # A first pass finds a bad row before any work is done.
        count = sum(1 for _ in _rows(path, args.rows, check=True))
        if not count:
            raise InputError(f"{args.rows} has no rows")
        job = partial(_grade, args.harness, args.mutants, args.seed)
        rows = _rows(path, args.rows, check=False)
        grades = run_each(job, rows, workers=args.workers, sandbox=sandbox_from(args))
        totals = dict.fromkeys(("valid", "grounded_valid", "score"), 0.0)
        write_rows(args.out, _tallied(track(grades, "grading", total=count), totals))
    print(
        f"{count} graded: {totals['valid']:.0f} valid as written, {totals['grounded_valid']:.0f} "
        f"valid at level {args.harness}, mean score {totals['score'] / (count or 1):.3f}"
    )
    return 0


def _rows(path: Path, shown: Path, *, check: bool) -> Iterator[_Row]:
    for number, line in read_lines(path):
        try:
            row = to_record(parse_object(line), _Row)
            if check:
                _check(row)
        except (ValueError, InputError) as error:
            raise InputError(f"{shown}:{number}: {error}") from None
        yield row


def _check(row: _Row) -> None:
    for name, text in (("source", row.source), ("reply", row.reply or "")):
        if len(text) > MAX_SOURCE_BYTES:
            raise ValueError(f"`{name}` may hold {MAX_SOURCE_BYTES:,} characters")
    parse(as_read(row.source), "`source` is not Python; line")
    if row.function not in row.source:
        raise ValueError(f"`source` does not define `{row.function}`")


def _grade(
    level: Level, catalogue: Catalogue, seed: int, runner: Runner, row: _Row
) -> tuple[str | int, Grade]:
    task = Task(id=str(row.id), source=as_read(row.source), function=row.function)
    try:
        return row.id, grade(runner, task, as_read(row.reply or ""), level, catalogue, seed=seed)
    except InputError as error:
        raise InputError(f"row {row.id}: {error}") from None


def _tallied(
    grades: Iterable[tuple[str | int, Grade]], totals: dict[str, float]
) -> Iterator[object]:
    for given_id, result in grades:
        totals["valid"] += result.valid
        totals["grounded_valid"] += result.grounded_valid
        totals["score"] += result.score
        yield asdict(result) | {"id": given_id}

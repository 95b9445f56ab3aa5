"""Label tests that check nothing.

ROWS is JSON Lines. Each row has `id` and `target` (the test), and may have `source` (the text
before the test, such as its annotations and signature) and `split`. OUT gets the rows in their
order, with all their keys and a `label`:

  has_real_assert       something in it can fail
  tautological_assert   its checks cannot fail, such as assertTrue(true)
  no_assert             it runs code and checks nothing
  empty                 it does nothing
  unparsed              it can't be read, so it may have a check; never dropped

If the rows have a `label` of their own, it stays, and ours is `vacuity_label`.
The count of each label is printed. Nothing is executed.

examples:
  suitesmith vacuous rows.jsonl --out labelled.jsonl
  suitesmith vacuous rows.jsonl --out cleaned.jsonl --rule card --mode drop
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from suitesmith.cli.terminal import print_summary
from suitesmith.corpus.vacuous import Mode, VacuitySettings
from suitesmith.errors import InputError
from suitesmith.progress import track
from suitesmith.records.files import atomic_write
from suitesmith.records.jsonl import errors_at_line, parse_object, read_lines, rereadable, to_record
from suitesmith.records.outputs import check_output, rows_kind
from suitesmith.suites.vacuity import Label, Language, Rule, guess_language, label

_COLUMN = re.compile(r"(vacuity_)*label")
_LABELLED = rows_kind(
    "file of labelled tests",
    lambda row: any(_COLUMN.fullmatch(key) and row[key] in tuple(Label) for key in row),
)


class InputRow(Struct):
    id: str | int
    target: str
    source: str | None = None
    split: str | None = None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", type=Path, metavar="ROWS", help="the tests to label")
    parser.add_argument("--out", type=Path, required=True, help="where the labelled rows go")
    parser.add_argument("--force", action="store_true", help="replace an OUT of another kind")
    parser.add_argument(
        "--rule",
        choices=get_args(Rule),
        default="parser",
        help="parser (default) reads the syntax; card is the published pair of patterns, for JUnit",
    )
    parser.add_argument(
        "--language", choices=get_args(Language), help="default: told from each row's text"
    )
    parser.add_argument(
        "--mode",
        choices=get_args(Mode),
        default="off",
        help="what becomes of vacuous rows: off (default) keeps them, drop leaves them out, "
        "downweight multiplies their `weight`. Rows whose `split` is not train are spared",
    )
    parser.add_argument(
        "--weight",
        type=float,
        default=VacuitySettings().weight,
        help="the factor on a vacuous row's weight under downweight (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 < args.weight <= 1:
        raise InputError(f"--weight must be above 0 and at most 1, not {args.weight}")
    check_output(args.out, _LABELLED, force=args.force, inputs=[args.rows])
    counts = Counter(dict.fromkeys(Label, 0))
    written = 0
    with rereadable(args.rows) as path:
        column = _free_column(path, args.rows)
        with atomic_write(args.out) as file:
            for row in _labelled(path, column, args, counts):
                # Not `write_rows`, which would turn a user's NaN into null.
                file.write(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode())
                file.write(b"\n")
                written += 1
    where = "" if column == "label" else f", with the labels in `{column}`"
    print_summary(
        *(f"{found:<20}{n:>8}  {n / counts.total():6.1%}" for found, n in counts.items()),
        f"{written} of {counts.total()} rows written to {args.out}{where}",
        out=args.out,
    )
    return 0


def _free_column(path: Path, shown: Path) -> str:
    """Pick a key for our label that no row uses. `shown` is the file's name for error messages."""
    taken: set[str] = set()
    for number, line in read_lines(path):
        with errors_at_line(shown, number):
            taken.update(filter(_COLUMN.fullmatch, map(str.lower, parse_object(line))))
    column = "label"
    while column in taken:
        column = f"vacuity_{column}"
    return column


def _labelled(
    path: Path, column: str, args: argparse.Namespace, counts: Counter[Label]
) -> Iterator[dict[str, Any]]:
    for number, line in track(read_lines(path), "labelling"):
        with errors_at_line(args.rows, number):
            whole = parse_object(line)
            row = to_record(whole, InputRow)
            source = row.source or ""
            language = args.language or guess_language(row.target, source)
            found = whole[column] = label(row.target, source, language=language, rule=args.rule)
            training = (row.split or "train").strip().lower() in ("train", "training")
            treated = found.vacuous and training
            if args.mode == "downweight":
                _multiply_weight(whole, args.weight if treated else 1.0)
        counts[found] += 1
        if not (treated and args.mode == "drop"):
            yield whole
    if not counts.total():
        raise InputError(f"{args.rows} has no rows")


def _multiply_weight(row: dict[str, Any], factor: float) -> None:
    key = next((key for key in row if key.strip().lower() == "weight"), "weight")
    try:
        row[key] = factor * (1.0 if row.get(key) is None else float(row[key]))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"`{key}` must be a number, not {json.dumps(row[key])[:40]}") from None

"""Label tests that check nothing.

ROWS is JSON Lines. Each row has `id` and `target` (the test), and may have `source` (the text
before the test, such as its annotations and signature) and `split`. OUT gets the rows in their
order, with all their keys and a `label`:

  has_real_assert       something in it can fail
  tautological_assert   its checks cannot fail, such as assertTrue(true)
  no_assert             it runs code and checks nothing
  empty                 it does nothing

The count of each label is printed. Nothing is executed.

examples:
  suitesmith vacuous rows.jsonl --out labelled.jsonl
  suitesmith vacuous rows.jsonl --out cleaned.jsonl --rule card --mode drop
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct

from suitesmith.corpus.vacuous import Mode, VacuitySettings
from suitesmith.errors import InputError, Reject
from suitesmith.progress import track
from suitesmith.records.jsonl import parse_object, read_lines, to_record, write_rows
from suitesmith.records.outputs import check_output, rows_kind
from suitesmith.suites.vacuity import Label, Language, Rule, guess_language, label

_LABELLED = rows_kind("file of labelled tests", lambda row: row.get("label") in tuple(Label))


class Row(Struct):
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
        "downweight gives every row a `weight`. Rows whose `split` is not train are spared",
    )
    parser.add_argument(
        "--weight",
        type=float,
        default=VacuitySettings().weight,
        help="a vacuous row's weight under downweight (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 < args.weight <= 1:
        raise InputError(f"--weight must be above 0 and at most 1, not {args.weight}")
    check_output(args.out, _LABELLED, force=args.force, inputs=[args.rows])
    counts: Counter[Label] = Counter()
    written = write_rows(args.out, _labelled(args, counts))
    for found in Label:
        print(f"{found:<20}{counts[found]:>8}  {counts[found] / counts.total():6.1%}")
    print(f"{written} of {counts.total()} rows written to {args.out}")
    return 0


def _labelled(args: argparse.Namespace, counts: Counter[Label]) -> Iterator[dict[str, Any]]:
    for number, line in track(read_lines(args.rows), "labelling"):
        try:
            whole = parse_object(line)
            row = to_record(whole, Row)
            source = row.source or ""
            language = args.language or guess_language(row.target, source)
            found = label(row.target, source, language=language, rule=args.rule)
        except (ValueError, Reject) as error:
            raise InputError(f"{args.rows}:{number}: {error}") from None
        counts[found] += 1
        treated = found.vacuous and (row.split or "train").strip().lower() in ("train", "training")
        whole["label"] = found
        if args.mode == "downweight":
            whole["weight"] = args.weight if treated else 1.0
        if not (treated and args.mode == "drop"):
            yield whole
    if not counts:
        raise InputError(f"{args.rows} has no rows")

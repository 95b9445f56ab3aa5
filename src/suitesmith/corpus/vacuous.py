"""The `filter_vacuous` stage: dropping or down-weighting rows whose tests check nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from suitesmith.corpus.sieve import Sieve, sifting
from suitesmith.errors import Reject
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.records.jsonl import read_rows
from suitesmith.suites.vacuity.labels import Rule
from suitesmith.suites.vacuity.rules import label

Mode = Literal["drop", "downweight", "off"]


class VacuitySettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rule: Rule = "parser"
    mode: Mode = "drop"
    weight: Annotated[float, Meta(gt=0, le=1)] = 0.25
    """The loss weight of a vacuous row under `downweight`."""


def filter_vacuous(rows: Path, out: Path, settings: VacuitySettings) -> Funnel:
    """Label every row, and drop or down-weight the vacuous training rows, as `mode` says."""
    with sifting(out) as sieve:
        sieve.keep(_filtered(rows, settings, sieve))
    return sieve.funnel


def _filtered(rows: Path, settings: VacuitySettings, sieve: Sieve) -> Iterator[Example]:
    for row in track(read_rows(rows, Example), "labelling"):
        if row.untested:
            sieve.counts[f"{row.split}_without_tests"] += 1
            yield row
            continue
        spared = row.split != "train" or settings.mode == "off"
        try:
            found = label(row.tests, row.source, language=row.language, rule=settings.rule)
        except Reject as reject:
            if spared:
                yield row
            else:
                sieve.drop(row.id, "too_large", str(reject))
            continue
        sieve.counts[f"{row.split}_{found}"] += 1
        if spared or not found.vacuous:
            yield row
        elif settings.mode == "downweight":
            yield replace(row, weight=row.weight * settings.weight)
        else:
            sieve.drop(row.id, found.value)

"""Curation stage C: remove duplicates and copies of held-out code, then keep the best rows."""

import random
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from suitesmith.cache import content_key
from suitesmith.corpus.overlap.decontamination import Decontamination
from suitesmith.corpus.overlap.fingerprints import exact_hash, shapes
from suitesmith.corpus.overlap.index import Overlap
from suitesmith.corpus.sieve import Count, Sieve, sifting
from suitesmith.corpus.sources import TableSource, read_benchmarks
from suitesmith.errors import Reject
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task
from suitesmith.suites.syntax import parse

Filter = Literal[
    "held_out_family", "contaminated", "duplicate", "near_duplicate", "tokens", "top_k"
]
Rows = Iterator[Example]


class SelectionSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    filters: tuple[Filter, ...] = ()
    """The filters, which are applied in the order given, except that `top_k` comes last."""
    overlap: Overlap = Overlap()
    benchmarks: tuple[TableSource, ...] = ()
    """Benchmarks to protect: rows that copy them are dropped, as are copies of the pool."""
    max_tokens: Count = 1024
    top_k: Count | None = None
    validation_share: Annotated[float, Meta(ge=0, lt=1)] = 0.05
    """The share of the kept families that goes to the validation split."""
    seed: int = 0


def select(
    rows: Path,
    out: Path,
    settings: SelectionSettings,
    *,
    held_out: Iterable[Task],
    count_tokens: Callable[[Example], int],
) -> Funnel:
    """Filter and write the rows, best first, so that any prefix is a smaller training set."""
    pool = list(held_out)
    decontamination = Decontamination(settings.overlap)
    with sifting(out) as sieve:
        filters: dict[Filter, Callable[[Rows], Rows]] = {
            "held_out_family": partial(_outside_families, {task.family for task in pool}, sieve),
            "contaminated": lambda rows: decontamination.clean(
                rows, pool + read_benchmarks(settings.benchmarks), sieve
            ),
            "duplicate": partial(_deduplicated, "duplicate", _exact_key, sieve),
            "near_duplicate": partial(_deduplicated, "near_duplicate", _loose_key, sieve),
            "tokens": partial(_short_enough, count_tokens, settings.max_tokens, sieve),
            "top_k": lambda rows: rows,
        }
        training = track((r for r in read_rows(rows, Example) if r.split == "train"), "selecting")
        for name in settings.filters:
            training = filters[name](training)
        others = (row for row in read_rows(rows, Example) if row.split != "train")
        sieve.keep(chain(_ranked(training, settings, sieve), others))
        if "contaminated" in settings.filters:
            decontamination.write_report(out / "decontamination.md")
    return sieve.funnel


def _outside_families(families: set[str], sieve: Sieve, rows: Rows) -> Rows:
    for row in rows:
        if row.family and row.family in families:
            sieve.drop(row.id, "held_out_family", row.family)
        else:
            yield row


def _exact_key(source: str) -> str:
    try:
        return exact_hash(parse(source))
    except Reject:  # Not Python.
        return content_key(source.split())


def _loose_key(source: str) -> str:
    return "".join(shape.hash for shape in shapes(source)) or _exact_key(source)


def _deduplicated(reason: str, key_of: Callable[[str], str], sieve: Sieve, rows: Rows) -> Rows:
    first: dict[str, str] = {}
    for row in rows:
        key = key_of(row.source)
        if key in first:
            sieve.drop(row.id, reason, f"same as {first[key]}")
        else:
            first[key] = row.id
            yield row


def _short_enough(
    count_tokens: Callable[[Example], int], limit: int, sieve: Sieve, rows: Rows
) -> Rows:
    for row in rows:
        tokens = count_tokens(row)
        if tokens > limit:
            sieve.drop(row.id, "tokens", f"{tokens} tokens")
        else:
            yield replace(row, tokens=tokens)


def _ranked(rows: Rows, settings: SelectionSettings, sieve: Sieve) -> Rows:
    """Sort by highest mutation score, fewest tests, then id, holding only those keys in memory.

    Functions without tests are unranked: they follow in a seeded shuffle, and `top_k` keeps them.
    """
    with tempfile.TemporaryFile() as spool:
        ranks: list[tuple[float, int, str, int, str]] = []
        unranked: list[tuple[float, int, str, int, str]] = []
        for row in rows:
            score, tests = row.mutation_score or 0, row.test_count or 0
            group = unranked if row.untested else ranks
            group.append((-score, tests, row.id, spool.tell(), row.family or row.id))
            spool.write(msgspec.json.encode(row) + b"\n")
        ranks.sort()
        if "top_k" in settings.filters and settings.top_k:
            for _, _, id, _, _ in ranks[settings.top_k :]:
                sieve.drop(id, "top_k")
            del ranks[settings.top_k :]
        random.Random(settings.seed).shuffle(unranked)
        ranks += unranked
        validation = _validation_families({family for *_, family in ranks}, settings)
        for *_, offset, family in ranks:
            spool.seek(offset)
            row = msgspec.json.decode(spool.readline(), type=Example)
            row = replace(row, split="validation") if family in validation else row
            sieve.counts[row.split] += 1
            yield row


def _validation_families(families: set[str], settings: SelectionSettings) -> set[str]:
    order = sorted(families)
    random.Random(settings.seed).shuffle(order)
    return set(order[: min(round(settings.validation_share * len(order)), len(order) - 1)])

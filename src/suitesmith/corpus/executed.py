"""Curation stage B: each suite is run in the sandbox, on its code and on the mutants."""

import random
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import closing
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from suitesmith.cache import Cache, cache_dir, content_key
from suitesmith.corpus.sieve import Count, Sieve, sifting
from suitesmith.dependencies import code_key
from suitesmith.errors import InputError, SetupError
from suitesmith.mutants import Catalogue, mutate
from suitesmith.progress import say, track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel
from suitesmith.records.jsonl import read_rows
from suitesmith.runner import Each, Runner, run_each


class ExecutedSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    filters: tuple[Literal["valid", "kills"], ...] = ()
    """With no filters, nothing is run."""
    sample: Count | None = None
    """How many training rows to sample. A larger sample contains every smaller one."""
    seed: int = 20260911
    catalogue: Catalogue = "study"
    held_out_categories: tuple[str, ...] = ("arith",)
    """Categories of mutant that curation ignores, so that evaluation can reveal overfitting."""


class ExecutionOutcome(Struct, frozen=True):
    failure: str | None
    tests: int = 0
    mutants: int = 0
    killed: int = 0


def execute(rows: Path, out: Path, settings: ExecutedSettings, *, each: Each = run_each) -> Funnel:
    """Run the suites and filter the rows. Outcomes go into a cache, which the filters then read."""
    chosen = _sample(rows, settings)
    key = _CacheKey(settings)
    with closing(Cache("executed", ExecutionOutcome)) as cache, sifting(out) as sieve:
        if settings.filters:
            wanted = (row for index, row in enumerate(read_rows(rows, Example)) if index in chosen)
            missing = {key(row) for row in wanted if cache.get(key(row)) is None}
            say(f"executing {len(missing):,} of {len(chosen):,} rows; the rest are cached")
            outcomes = each(partial(_run, settings), _uncached_rows(rows, key, set(missing)))
            for name, outcome in track(outcomes, "executing", total=len(missing)):
                cache.put(name, outcome)
        sieve.keep(_filtered(rows, chosen, lambda row: cache.get(key(row)), settings, sieve))
    return sieve.funnel


def _sample(rows: Path, settings: ExecutedSettings) -> set[int]:
    indices = [index for index, row in enumerate(read_rows(rows, Example)) if row.split == "train"]
    random.Random(settings.seed).shuffle(indices)
    return set(indices[: settings.sample])


class _CacheKey:
    """Makes a row's cache key from all that affects its outcome. The row's id is left out."""

    def __init__(self, settings: ExecutedSettings) -> None:
        self._context = content_key(
            code_key(__name__),
            sys.version,
            version("pytest"),
            settings.catalogue,
            settings.held_out_categories,
        )

    def __call__(self, row: Example) -> str:
        return content_key(
            self._context, row.source, row.tests, row.untested, row.module, row.path, row.project
        )


def _uncached_rows(rows: Path, key: _CacheKey, missing: set[str]) -> Iterator[tuple[str, Example]]:
    """Yield the first row with each of the `missing` keys, and remove that key from the set."""
    if not missing:
        return
    for row in read_rows(rows, Example):
        if (name := key(row)) in missing:
            missing.remove(name)
            yield name, row


def _run(
    settings: ExecutedSettings, runner: Runner, item: tuple[str, Example]
) -> tuple[str, ExecutionOutcome]:
    key, row = item
    if row.language != "python":
        raise InputError(
            f"{row.id} is {row.language}, which cannot be run: give stage B no filters"
        )
    if row.untested:  # With no tests, check only that the module imports.
        run = runner.run_suite(row, f"import {row.module}\n\ndef test_import(): pass\n")
        return key, ExecutionOutcome(run.reason)
    try:
        live = mutate(row.source, settings.catalogue)
    except (SyntaxError, InputError):
        return key, ExecutionOutcome("the source does not compile")
    mutants = [mutant for mutant in live if mutant.category not in settings.held_out_categories]
    trial = runner.run_mutants(row, row.tests, mutants)
    run = trial.baseline
    failure = f"{run.reason} in {run.failed[0].name}" if run.reason and run.failed else run.reason
    killed = sum(verdict.caught for verdict in trial.verdicts.values())
    return key, ExecutionOutcome(failure, len(run.cases), len(mutants), killed)


def _filtered(
    rows: Path,
    chosen: Container[int],
    outcome_of: Callable[[Example], ExecutionOutcome | None],
    settings: ExecutedSettings,
    sieve: Sieve,
) -> Iterator[Example]:
    for index, row in enumerate(read_rows(rows, Example)):
        if row.split == "train" and index not in chosen:
            sieve.drop(row.id, "sample")
            continue
        if row.split != "train" or not settings.filters:
            yield row
            continue
        if (outcome := outcome_of(row)) is None:
            raise SetupError(f"the cache in {cache_dir()} lost a result: is its disk full?")
        sieve.counts["executed"] += 1
        if "valid" in settings.filters and outcome.failure:
            sieve.drop(row.id, "valid", outcome.failure)
        elif row.untested:
            yield row
        elif "kills" in settings.filters and not outcome.killed:
            sieve.drop(row.id, "kills", f"none of {outcome.mutants} mutants")
        else:
            score = outcome.killed / max(outcome.mutants, 1)
            yield replace(row, mutation_score=score, test_count=row.test_count or outcome.tests)

"""Loading the training corpus: reading every source's rows as `Example` records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from suitesmith.corpus.doctests import from_doctests
from suitesmith.corpus.sieve import Sieve, sifting
from suitesmith.corpus.sources import Repositories, Suites, TableSource, Wheels
from suitesmith.errors import Reject
from suitesmith.progress import track
from suitesmith.records.example import Example
from suitesmith.records.funnel import Funnel

Source = Wheels | Repositories | TableSource


class CorpusSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    sources: tuple[Source | Suites, ...] = ()
    """The sources of rows with tests. For wheels and repositories, the tests are doctests."""
    untested: tuple[Source, ...] = ()
    """Sources of functions without tests, for methods that need none: a table's rows, or every pure
    function of a wheel or repository."""


def load_corpus(out: Path, settings: CorpusSettings, *, extra: Iterable[Example] = ()) -> Funnel:
    with sifting(out) as sieve:
        untested = (row for source in settings.untested for row in _untested(source, sieve))
        rows = chain(*(_examples(source, sieve) for source in settings.sources), extra, untested)
        sieve.keep(_counted(rows, sieve))
    return sieve.funnel


def _examples(source: Source | Suites, sieve: Sieve) -> Iterator[Example]:
    if isinstance(source, TableSource):
        yield from track(source.examples(sieve), source.name)
        return
    if isinstance(source, Suites):
        yield from source.examples(sieve)
        return
    for task in source.functions(sieve):
        try:
            yield from_doctests(task)
        except Reject as reject:
            sieve.drop(task.id, "doctests", str(reject))


def _untested(source: Source, sieve: Sieve) -> Iterator[Example]:
    if isinstance(source, TableSource):
        return (replace(row, untested=True) for row in source.examples(sieve, with_tests=False))
    return (Example(**asdict(task), tests="", untested=True) for task in source.functions(sieve))


def _counted(rows: Iterable[Example], sieve: Sieve) -> Iterator[Example]:
    for row in rows:
        sieve.counts[row.split] += 1
        yield row

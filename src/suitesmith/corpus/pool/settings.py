"""The settings of `harvest`."""

from typing import Literal, get_args

from msgspec import Struct

from suitesmith.corpus.overlap.index import Overlap
from suitesmith.corpus.sieve import Count
from suitesmith.corpus.sources import Repositories, TableSource, Wheels

Filter = Literal[
    "licence",
    "length",
    "ascii_docstring",
    "plain_arguments",
    "mutants",
    "importable",
    "contaminated",
    "duplicate",
    "cap",
]


class PoolSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    frozen: TableSource | None = None
    """A ready-made pool with its own splits and families. No filter applies to it, only
    `test_size` and `dev_size`."""
    imports: tuple[str, ...] = ()
    """Import statements, of one name each, that a frozen pool's code and tests rely on."""
    sources: tuple[Wheels | Repositories, ...] = ()
    filters: tuple[Filter, ...] = get_args(Filter)
    max_lines: Count = 60
    min_mutants: Count = 8
    per_repository: Count = 10
    shortest_first: bool = False
    """Whether the `per_repository` cap keeps the shortest public functions, whose prompts are
    quickest, instead of the lowest ids."""
    benchmarks: tuple[TableSource, ...] = ()
    overlap: Overlap = Overlap()
    reserve: Count = 300
    """Shuffled families go to the test split until it holds this many tasks; the rest to dev."""
    test_size: Count | None = None
    dev_size: Count | None = None
    seed: int = 20260907

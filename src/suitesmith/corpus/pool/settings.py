"""The settings of `harvest`."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from suitesmith.corpus.overlap.index import Overlap
from suitesmith.corpus.sources import Repositories, Table, Wheels

Count = Annotated[int, Meta(ge=1)]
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
    frozen: Table | None = None
    """A finished pool with its own splits and families. Only the two sizes apply to it."""
    imports: tuple[str, ...] = ()
    """Statements, of one name each, that a frozen pool's harness puts before code and tests."""
    sources: tuple[Wheels | Repositories, ...] = ()
    filters: tuple[Filter, ...] = get_args(Filter)
    max_lines: Count = 60
    min_mutants: Count = 8
    per_repository: Count = 10
    shortest_first: bool = False
    """Whether the cap keeps the shortest public functions, the quickest to prompt with, or the
    lowest ids."""
    benchmarks: tuple[Table, ...] = ()
    overlap: Overlap = Overlap()
    reserve: Count = 300
    """Shuffled families go to the test split until it holds this many tasks; the rest to dev."""
    test_size: Count | None = None
    dev_size: Count | None = None
    seed: int = 20260907

"""Reading a data set, by mapping its columns to the fields of an `Example`."""

import re
import zlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from suitesmith.corpus.sieve import Count, Sieve
from suitesmith.corpus.sources.formats import download, read_file, split_files
from suitesmith.errors import InputError, require_extra
from suitesmith.records.example import Example, Split
from suitesmith.records.task import Task

Field = Literal[
    "id",
    "source",
    "tests",
    "function",
    "reasoning",
    "family",
    "split",
    "origin",
    "licence",
    "buggy_source",
    "repository",
    "commit",
    "file",
]
_REPOSITORY_FIELDS = ("repository", "commit", "file")
"""Unlike other fields, these are read only if `columns` names them."""

_SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "validation": "validation",
    "valid": "validation",
    "dev": "validation",
    "test": "test",
}


class TableSource(
    Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind", tag="table"
):
    hub: str | None = None
    """A data set's id on the Hugging Face Hub."""
    config: str | None = None
    revision: str | None = None
    url: str | None = None
    """The URL of one file. The download is cached for good, so the URL should pin a commit."""
    path: str | None = None
    """A local file, or a folder in the Hub's layout. It takes the place of `hub` or `url`."""
    splits: dict[Split, str] = {}
    """Maps each split to read to the data set's name for it. If empty, `train` is read (`test` for
    a pool), plus any splits that a `split` column names."""
    columns: dict[Field, str | Annotated[tuple[str, ...], Meta(min_length=1)]] = {}
    """Maps a field to its column, or to several columns, of which the first present is used. An
    unlisted field comes from the column of the same name, if there is one."""
    where: dict[str, tuple[str, ...] | None] = {}
    """Maps a column to its allowed values. Rows with any other value are dropped."""
    family_suffix: str | None = None
    """A regular expression for an id's suffix. The id without that suffix is the row's family."""
    language: Literal["python", "java"] = "python"
    licence: str = ""
    """The licence of rows that state none."""
    limit: Count | None = None
    """The most rows to take from each split."""
    host: str = "https://github.com/"
    """The prefix that turns a row's `repository` into a URL."""
    prefix: str | None = None
    """A column whose text goes before `source` and `buggy_source`, such as a signature."""

    def __post_init__(self) -> None:
        if not self.path and bool(self.hub) == bool(self.url):
            raise ValueError("a table needs one of `hub`, `url` and `path`")
        if 0 < sum(field in self.columns for field in _REPOSITORY_FIELDS) < len(_REPOSITORY_FIELDS):
            raise ValueError(
                "`columns` must name all of `repository`, `commit` and `file`, or none"
            )
        try:
            re.compile(self.family_suffix or "")
        except re.error as error:
            raise ValueError(f"`family_suffix` is no regular expression: {error}") from None

    @property
    def name(self) -> str:
        """The table's name, without a local file's folders, which differ between machines."""
        return Path(self.path).name if self.path else self.hub or self.url or ""

    @property
    def is_published(self) -> bool:
        """Whether the table has a Hub id or a URL, even if it is read from a copy at `path`."""
        return bool(self.hub or self.url)

    @property
    def names_repositories(self) -> bool:
        return "repository" in self.columns

    def files(self, splits: dict[Split, str]) -> list[tuple[Split | None, str]]:
        """List (split, file) for `splits`. The split is None if the table is a single file."""
        require_extra("pipeline", "datasets")
        if self.path and not Path(self.path).is_dir():
            if not Path(self.path).exists():
                raise InputError(f"cannot read {self.path}: there is no such file or folder")
            return [(None, self.path)]
        if place := self.path or self.hub:
            return split_files(place, self.config, self.revision, splits)
        return [(None, download(self.name))]

    def examples(
        self, sieve: Sieve, *, with_tests: bool = True, only: tuple[Split, ...] = get_args(Split)
    ) -> Iterator[Example]:
        """Read the rows of the splits in `only`. Malformed rows are dropped through `sieve`."""
        return _TableReader(self, sieve, with_tests, only).examples()


def read_benchmarks(tables: Iterable[TableSource]) -> list[Task]:
    """Read every row of each table. A malformed row is an error: its copies would be missed."""
    tasks: list[Task] = []
    for table in tables:
        sieve = Sieve(Path(), BytesIO())
        for row in table.examples(sieve, with_tests=False):
            tasks.append(Task(id=f"{table.name}:{row.id}", source=row.source))
        if sieve.funnel.dropped.keys() - {"where"}:
            raise InputError(f"the benchmark {table.name} has bad rows. {sieve.explain()}")
    return tasks


class _TableReader:
    def __init__(self, table: TableSource, sieve: Sieve, with_tests: bool, only: tuple[Split, ...]):
        self._table = table
        self._sieve = sieve
        self._splits: dict[Split, str] = table.splits or {only[0]: only[0]}
        self._taken = {split: 0 for split in only if split in (table.splits or only)}
        self._alternatives = {
            field: [name.lower() for name in ([names] if isinstance(names, str) else names)]
            for field, names in table.columns.items()
        }
        self._columns = {
            field: self._alternatives.get(field, [field])[0]
            for field in get_args(Field)
            if field in table.columns or field not in _REPOSITORY_FIELDS
        }
        if not with_tests:
            del self._columns["tests"]
        required = ("source", "tests", *_REPOSITORY_FIELDS)
        self._required = [field for field in required if field in self._columns]
        self._where = {name.lower(): values for name, values in table.where.items() if values}
        self._needed = set(self._where) | {
            column
            for field, column in self._columns.items()
            if field in self._required or field in table.columns
        }
        self._ids: set[str] = set()

    def examples(self) -> Iterator[Example]:
        table = self._table
        wanted = {split: name for split, name in self._splits.items() if split in self._taken}
        for split, file in table.files(wanted):
            splits = [split] if split else list(self._taken)
            if self._full(splits):
                continue
            for example in self._read(file, split):
                if example.split in self._taken and not self._full([example.split]):
                    self._taken[example.split] += 1
                    yield example
                    if self._full(splits):
                        break

    def _full(self, splits: list[Split]) -> bool:
        return all(self._taken[split] == self._table.limit for split in splits)

    def _read(self, file: str, split: Split | None) -> Iterator[Example]:
        name = file.rpartition("/")[2]
        found: set[str] = set()
        read = 0
        for read, (line, row) in enumerate(read_file(file), 1):
            try:
                if isinstance(row, ValueError):
                    raise row
                cells = _by_lower_case(row)
                for first, *others in self._alternatives.values():
                    for other in filter(cells.__contains__, others):
                        cells.setdefault(first, cells[other])
                found.update(cells)
                if missing := self._needed - cells.keys():
                    raise ValueError(f"`{min(missing)}` is missing")
                example = self._example(cells, split, f"{name}:{line}")
            except ValueError as error:
                self._sieve.drop(f"{name}:{line}", "malformed", str(error))
            else:
                if mismatch := self._where_mismatch(cells):
                    self._sieve.drop(example.id, "where", mismatch)
                elif example.id in self._ids:
                    self._sieve.drop(f"{name}:{line}", "repeated_id", example.id)
                else:
                    self._ids.add(example.id)
                    yield example
            if read == 1000:  # JSON rows may omit columns, so wait for 1000 before checking.
                self._check_columns(file, found)
        if not read and split is None:
            raise InputError(f"{file} has no rows")
        self._check_columns(file, found)

    def _check_columns(self, file: str, found: set[str]) -> None:
        if found and not self._needed <= found:
            missing, advice = min(self._needed - found), "Name the right one under `columns`."
            if missing == self._columns.get("tests"):
                advice += " A table of functions with no tests goes under `corpus.untested`."
            raise InputError(
                f"{file} has no column `{missing}`; it has: {', '.join(sorted(found))}. {advice}"
            )

    def _where_mismatch(self, cells: dict[str, Any]) -> str | None:
        for column, values in self._where.items():
            if str(cells.get(column)).strip() not in values:
                return f"{column} is {cells.get(column)}"
        return None

    def _example(self, cells: dict[str, Any], split: Split | None, place: str) -> Example:
        text: dict[str, str] = {}
        for field, column in self._columns.items():
            value = cells.get(column)
            if isinstance(value, str):
                text[field] = (
                    value if field in ("source", "buggy_source", "tests") else value.strip()
                )
            elif (field in ("id", "family") and type(value) is int) or (
                field == "split" and column in cells
            ):
                text[field] = str(value)
            elif field in self._required or (value is not None and field in self._table.columns):
                kind = "missing" if value is None else f"{type(value).__name__}, not text"
                raise ValueError(f"`{column}` is {kind}")
        if not text["source"].strip():
            raise ValueError(f"`{self._columns['source']}` is empty")
        table = self._table
        id = text.get("id") or place
        stem = re.sub(f"(?:{table.family_suffix})$", "", id) if table.family_suffix else id
        family = text.get("family") or stem
        if "split" in text:
            split = self._named_split(text["split"])
        start = str(cells.get(table.prefix.lower()) or "") if table.prefix else ""
        example = Example(
            id=id,
            source=start + text["source"],
            buggy_source=start + text["buggy_source"] if text.get("buggy_source") else "",
            tests=text.get("tests", ""),
            function=text.get("function") or None,
            reasoning=text.get("reasoning", ""),
            language=table.language,
            family=family,
            split=split or self._assign_split(family),
            origin=text.get("origin") or table.name,
            licence=text.get("licence") or table.licence,
        )
        return self._in_repository(example, text) if table.names_repositories else example

    def _in_repository(self, example: Example, text: dict[str, str]) -> Example:
        origin, file = f"{self._table.host}{text['repository']}@{text['commit']}", text["file"]
        if not re.fullmatch(r"\w[\w./-]*", text["commit"]) or origin.startswith("-"):
            raise ValueError(f"`{origin}` is no repository at a commit")
        if not re.fullmatch(r"(\w[\w.-]*/)*\w+\.py", file):
            raise ValueError(f"`{file}` is no path of a module")
        return replace(example, path=file, origin=origin, family=text["repository"])

    def _named_split(self, name: str) -> Split:
        names = _SPLIT_NAMES | {theirs.lower(): ours for ours, theirs in self._splits.items()}
        if name.lower() not in names:
            raise ValueError(f"the split `{name}` is none of: {', '.join(names)}")
        return names[name.lower()]

    def _assign_split(self, family: str) -> Split:
        """Pick a split for a row that has none, by a hash of its family.

        With three splits, validation and test each get a tenth of the families, and train the rest.
        """
        main, *others = (split for split in get_args(Split) if split in self._splits)
        tenth = zlib.crc32(family.encode()) % 10
        split: Split = others[tenth] if tenth < len(others) else main
        return split


def _by_lower_case(row: dict[str, Any]) -> dict[str, Any]:
    cells = {name.strip().lower(): value for name, value in row.items()}
    if len(cells) < len(row):
        raise ValueError("two columns differ only in letter case")
    return cells

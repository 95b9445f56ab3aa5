"""Finding a table's files with `datasets`, and reading their rows.

The loaders of `datasets` fail a whole text file for one bad row, and guess at types (`007`
becomes 7, and `NA` becomes null). So text formats are parsed here, a row at a time.
"""

import csv
import glob
import io
import itertools
import json
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit
from urllib.request import urlopen

from suitesmith.cache import cache_dir, content_key
from suitesmith.errors import InputError
from suitesmith.records.example import Split
from suitesmith.records.files import atomic_write
from suitesmith.records.jsonl import MAX_LINE, parse_object

Rows = Iterator[tuple[int, dict[str, Any] | ValueError]]
"""Pairs of a line number (in Parquet and JSON arrays, a row number) and the row or its error."""

MAX_ARRAY = 2**27
"""The size limit for a JSON array, in characters. No other format is read into memory whole."""

_COMPRESSIONS = {"gz", "gzip", "bz2", "xz", "lzma", "zst", "zip"}


def split_files(
    place: str, config: str | None, revision: str | None, splits: dict[Split, str]
) -> list[tuple[Split | None, str]]:
    """The files of `splits` in a data set on the Hub or in a folder, as (split, file)."""
    datasets = _datasets()
    try:
        builder = datasets.load_dataset_builder(place, config, revision=revision)
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        raise InputError(f"cannot load the data set {place}: {error}") from None
    found = {str(name): files for name, files in builder.config.data_files.items()}
    if missing := [name for name in splits.values() if name not in found]:
        raise InputError(f"{place} has no split `{missing[0]}`; it has: {', '.join(found)}")
    return [(split, str(file)) for split, name in splits.items() for file in found[name]]


def _datasets() -> Any:
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # Or each load is reported to the Hub.
    datasets.disable_progress_bars()
    return datasets


def download(url: str) -> str:
    file = cache_dir("downloads", content_key(url)) / Path(urlsplit(url).path).name
    if not file.is_file():
        try:
            with urlopen(url, timeout=60) as response, atomic_write(file) as copy:
                shutil.copyfileobj(response, copy)
                if getattr(response, "length", 0):  # The bytes of Content-Length still unread.
                    raise OSError("the connection closed early")
        except (OSError, ValueError, HTTPException) as error:
            raise InputError(f"cannot download {url}: {error}") from None
    return str(file)


def read_file(file: str) -> Rows:
    suffixes = [part for part in file.lower().split(".") if part not in _COMPRESSIONS]
    try:
        match suffixes[-1]:
            case "parquet" | "arrow":
                pattern = glob.escape(file)
                rows = _datasets().load_dataset(suffixes[-1], data_files=pattern, streaming=True)
                yield from enumerate(rows["train"], 1)
            case "jsonl" | "ndjson" | "json":
                with _open(file) as text:
                    yield from _json_rows(text, named_json=suffixes[-1] == "json")
            case "csv" | "tsv":
                with _open(file) as text:
                    yield from _csv_rows(text)
            case _:
                raise ValueError("its name must end in .jsonl, .json, .parquet, .csv or .tsv")
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {file}: {error}") from None


def _open(file: str) -> Any:
    from fsspec.core import OpenFile, url_to_fs
    from fsspec.utils import infer_compression

    # `fsspec.open` would treat brackets in the file's name as a glob pattern.
    system, path = url_to_fs(file)
    compression = infer_compression(file.lower())
    if compression is None and file.lower().rpartition(".")[2] in _COMPRESSIONS:
        raise ValueError("this compression is not supported; use .gz, .bz2, .xz or .zip")
    return OpenFile(system, path, "rt", compression, "utf-8-sig", "surrogateescape", newline="")


def _lines(text: TextIO, start: str = "") -> Iterator[str]:
    """Yield the lines of `start + text`, where `start` was already read from the stream."""
    first = io.StringIO(start + text.readline(MAX_LINE + 1), newline="")
    rest = iter(lambda: text.readline(MAX_LINE + 1), "")
    for number, line in enumerate(itertools.chain(first, rest), 1):
        if len(line) > MAX_LINE:
            raise ValueError(f"line {number} is longer than {MAX_LINE:,} characters")
        if number == 1 and line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
            raise ValueError("it is UTF-16; save it as UTF-8")
        yield line


def _json_rows(text: TextIO, *, named_json: bool) -> Rows:
    start = text.read(4096)
    # Some published `.jsonl` files really hold an indented JSON array.
    if re.match(r"\s*\[" if named_json else r"\s*\[\s*\n", start):
        whole = start + text.read(MAX_ARRAY + 1)
        if len(whole) > MAX_ARRAY:
            raise ValueError(f"a JSON array may hold {MAX_ARRAY:,} characters; use JSON Lines")
        try:
            items = json.loads(whole)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        lines: Iterator[str] = map(json.dumps, items)
    else:
        lines = _lines(text, start)
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, parse_object(line)
            except ValueError as error:
                yield number, error


def _csv_rows(text: TextIO) -> Rows:
    csv.field_size_limit(MAX_LINE)
    lines = _lines(text)
    top = []
    for line in lines:
        top.append(line)
        if line.strip(",;\t \r\n"):
            break
    delimiter = max(",;\t", key="".join(top).count)
    reader = csv.reader(itertools.chain(top, lines), delimiter=delimiter, strict=True)
    header: list[str] = []
    while True:
        number = reader.line_num + 1
        try:
            cells = next(reader)
            "".join(cells).encode()  # Raises on the surrogates that stand for undecodable bytes.
        except StopIteration:
            return
        except UnicodeError:
            yield number, ValueError("not UTF-8 text; save the file as UTF-8")
        except csv.Error as error:
            yield number, ValueError(f"bad quoting, up to line {reader.line_num}: {error}")
        else:
            if not any(cell.strip() for cell in cells):
                continue
            if not header:
                header = cells
                names = [name for name in header if name]
                if len(set(names)) < len(names):
                    raise ValueError(f"line {number} names a column twice")
            elif any(header[len(cells) :]) or any(cells[len(header) :]):
                yield number, ValueError(f"{len(cells)} fields under {len(header)} columns")
            else:
                named = zip(header, cells, strict=False)
                yield number, {name: cell for name, cell in named if name}

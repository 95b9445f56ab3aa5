"""Streaming reads and writes of JSON Lines files."""

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from suitesmith.errors import InputError, Reject
from suitesmith.records.files import atomic_write

T = TypeVar("T", bound=msgspec.Struct)

MAX_LINE = 16 * 2**20
"""The most characters in a row. Reading a longer line whole could exhaust memory."""


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a UTF-8 file that are not blank, numbered from 1."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise InputError(f"{path}:{number}: a row may hold {MAX_LINE:,} characters")
                if line.strip():
                    yield number, line
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parse_object(line: str) -> dict[str, Any]:
    """Parse one line as a JSON object, or raise a `ValueError` that says what is wrong."""
    try:
        row = json.loads(line)  # Unlike msgspec, it takes the NaN and Infinity that Python writes.
        msgspec.json.encode(row)  # Raises on invalid UTF-8 and on lone surrogates.
    except UnicodeError:
        raise ValueError("not UTF-8 text; save the file as UTF-8") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    except json.JSONDecodeError as error:
        where = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise ValueError(f"each line must be one JSON object ({where})") from None
    if not isinstance(row, dict):
        raise ValueError("each line must be one JSON object, in braces")
    return row


def to_record(row: dict[str, Any], kind: type[T]) -> T:
    """Convert `row` to the struct `kind`. Keys are case-insensitive; unknown ones are ignored."""
    known: dict[str, Any] = {}
    for key, value in row.items():
        name = key.strip().lower()
        if name in known:
            raise ValueError(f"two keys mean `{name}`")
        if name in kind.__struct_fields__:
            known[name] = value
    try:
        return msgspec.convert(known, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"{error}; the row has: {', '.join(row) or 'no keys'}") from None


@contextmanager
def errors_at_line(path: Path, number: int) -> Iterator[None]:
    """Re-raise the block's errors about a row as `InputError`, prefixed with `path:number`."""
    try:
        yield
    except (ValueError, InputError, Reject) as error:
        raise InputError(f"{path}:{number}: {error}") from None


def read_rows(path: Path, kind: type[T]) -> Iterator[T]:
    for number, line in read_lines(path):
        with errors_at_line(path, number):
            row = to_record(parse_object(line), kind)
        yield row


def write_rows(path: Path, rows: Iterable[object]) -> int:
    """Write `rows` atomically, and return how many there were."""
    count = 0
    with atomic_write(path) as file:
        for row in rows:
            file.write(msgspec.json.encode(row) + b"\n")
            count += 1
    return count


@contextmanager
def rereadable(path: Path) -> Iterator[Path]:
    """Yield `path`, or a temporary copy if it is a pipe, which can be read only once."""
    if not path.exists() or path.is_file() or path.is_dir():
        yield path
        return
    with tempfile.NamedTemporaryFile() as copy, path.open("rb") as pipe:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)

"""A cache keyed by a hash of the inputs, so that interrupted or repeated work resumes."""

import hashlib
import os
import sqlite3
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import platformdirs

from suitesmith.errors import SetupError

T = TypeVar("T")

_SET_UP = """
PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB)
"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""Our SQL is fixed, so `SQLITE_ERROR` means that the table's schema is not ours."""


def cache_dir(*parts: str) -> Path:
    """Create and return a folder in the user's cache directory, or in `$SUITESMITH_CACHE`."""
    root = os.environ.get("SUITESMITH_CACHE") or platformdirs.user_cache_dir("suitesmith")
    folder = Path(root, *parts).absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error.strerror) from None
    return folder


def _unusable(path: Path, cause: object) -> SetupError:
    return SetupError(
        f"cannot use the cache {path}: {cause}. Delete it, or set SUITESMITH_CACHE to a folder "
        "that you may change."
    )


def content_key(*parts: object) -> str:
    """Hash msgspec structs and plain data, whatever the order of their dicts and sets."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()


class Cache(Generic[T]):
    """A SQLite key-value store for values of one type. Several processes may share it.

    A corrupt database file is deleted and recreated when found, so any `get` may miss.
    """

    def __init__(self, name: str, kind: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        self._path = cache_dir() / f"{name}.sqlite"
        self._db: sqlite3.Connection | None = None
        self.get("")  # So that an unusable cache is reported before any work.

    def get(self, key: str) -> T | None:
        row = self._execute("SELECT CAST(value AS BLOB) FROM results WHERE key = ?", key)
        try:
            return None if row is None else self._decoder.decode(row[0] or b"")
        except (msgspec.DecodeError, UnicodeError):
            return None

    def put(self, key: str, value: T) -> None:
        self._execute("REPLACE INTO results VALUES (?, ?)", key, msgspec.json.encode(value))

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _execute(self, statement: str, *values: object, rebuilt: bool = False) -> Any:
        try:
            if self._db is None:
                self._db = sqlite3.connect(self._path, timeout=60, isolation_level=None)
                self._db.executescript(_SET_UP)
            return self._db.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            self.close()
            if rebuilt or getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                raise _unusable(self._path, error) from None
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        return self._execute(statement, *values, rebuilt=True)

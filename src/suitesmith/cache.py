"""Results kept by the content that made them, so that interrupted or repeated work resumes."""

import hashlib
import os
import sqlite3
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import platformdirs

from suitesmith.errors import SetupError

T = TypeVar("T")


def cache_dir(*parts: str) -> Path:
    """A folder in the user's cache, which `SUITESMITH_CACHE` moves."""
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
    """A hash of records and plain data."""
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()


class Cache(Generic[T]):
    """A table from keys to values of one type, which processes may share."""

    def __init__(self, name: str, kind: type[T]) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        path = cache_dir() / f"{name}.sqlite"
        try:
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
            self._db.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB)"
            )
        except sqlite3.Error as error:
            raise _unusable(path, error) from None

    def get(self, key: str) -> T | None:
        row = self._db.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchone()
        return None if row is None else self._decoder.decode(row[0])

    def put(self, key: str, value: T) -> None:
        self._db.execute("REPLACE INTO results VALUES (?, ?)", (key, msgspec.json.encode(value)))

    def close(self) -> None:
        self._db.close()

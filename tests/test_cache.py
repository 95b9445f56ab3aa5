import sqlite3
from contextlib import closing

import pytest

from suitesmith.cache import Cache
from suitesmith.errors import SetupError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SUITESMITH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_cache_that_cannot_be_used_is_named(folder):
    folder.write_text("Not a folder.")
    with pytest.raises(SetupError, match=r"cache: .* set SUITESMITH_CACHE"):
        Cache("numbers", int)


def execute(statement):
    def damage(path):
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute(statement)

    return damage


DAMAGE = {
    "no database": lambda path: path.write_text("Some other file."),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "overwritten": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(99_999, b"x")),
    "another table": execute("ALTER TABLE results DROP COLUMN value"),
    "another type": execute("UPDATE results SET value = '[]'"),
    "no value": execute("UPDATE results SET value = NULL"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(folder, damage):
    with closing(Cache("numbers", int)) as cache:
        for number in range(1000):
            cache.put(str(number), number)
    DAMAGE[damage](folder / "numbers.sqlite")
    with closing(Cache("numbers", int)) as cache:
        assert cache.get("999") is None
        cache.put("999", 1)
        assert cache.get("999") == 1

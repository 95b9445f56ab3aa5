"""Each route into training and selection, with a copy of a test function on it."""

import json
import sys

import pytest

from suitesmith.pipeline.summary import cautions

SOURCE = '''def {name}(words, width):
    """Lines of at most this width."""
    lines, line = [], ""
    for word in words:
        if len(line) + len(word) > width:
            lines.append(line)
            line = ""
        line += word
    return [*lines, line]
'''
TEST = {"id": "test-1", "source": SOURCE.format(name="wrap"), "split": "test"}
COPY = {"id": "copy-1", "source": SOURCE.format(name="fold"), "tests": "def test_it(): pass"}
OTHER = {"id": "other-1", "source": "def twice(n):\n    return 2 * n\n", "tests": "pass"}


@pytest.fixture
def check(checkout):
    def run(pool, rows, *overrides, status):
        for name, content in ("pool", pool), ("rows", rows):
            (checkout / f"{name}.jsonl").write_text("\n".join(map(json.dumps, content)))
        own = ["pool=file", "pool.frozen.path=pool.jsonl", "adapters.lora.rows=rows.jsonl"]
        checkout.pipeline("--compose", *own, "stage_c.overlap.embedding=null", *overrides)
        for stage in "hash_code", "harvest":
            checkout.run(sys.executable, f"stages/{stage}.py")
        return checkout.run(sys.executable, "stages/check_leaks.py", "lora", status=status)

    return run


def test_an_adapters_own_rows_are_checked(check):
    said = check([TEST, OTHER | {"split": "dev"}], [OTHER, COPY], status=2)
    assert "copy-1: like test-1, by ngram, ast_hash" in said
    assert "other-1" not in said


def test_a_copy_in_dev_stops_selection(check):
    assert "dev split" in check([TEST, COPY | {"split": "dev"}], [OTHER], status=2)


def test_validation_rows_count_where_they_choose_the_checkpoint(check):
    rows = [OTHER, COPY | {"split": "validation"}]
    assert "copy-1" in check([TEST], rows, "select.by=loss", status=2)


def test_a_published_pools_own_overlap_is_shown(check, checkout, monkeypatch):
    address = "+pool.frozen.url=https://example.org/pool.jsonl"  # Never fetched: there is a `path`.
    check([TEST, COPY | {"split": "dev"}], [OTHER], address, status=0)

    monkeypatch.chdir(checkout.root)
    assert cautions(["lora"]) == ["Dev rows of this pool that resemble its test split: 1 of 1."]
    manifest = checkout.json("data/manifests/check_leaks@lora.json")
    assert (manifest["dirty"], manifest["untracked"]) == (True, ["pool.jsonl", "rows.jsonl"])

import io
from pathlib import Path
from types import SimpleNamespace

import pytest

from suitesmith.corpus.sieve import Sieve
from suitesmith.records.example import Example
from suitesmith.records.funnel import Dropped
from suitesmith.records.jsonl import read_rows, write_rows


@pytest.fixture
def sieve():
    return Sieve(Path(), io.BytesIO())


@pytest.fixture
def stage(tmp_path):
    """Run a curation stage on some rows, and read back what it wrote."""

    def run(function, rows, settings, **options):
        write_rows(tmp_path / "in.jsonl", rows)
        out = tmp_path / "out"
        funnel = function(tmp_path / "in.jsonl", out, settings, **options)
        kept = list(read_rows(out / "rows.jsonl", Example))
        dropped = {row.id: row for row in read_rows(out / "dropped.jsonl", Dropped)}
        assert funnel.read == len(rows) == len(kept) + len(dropped)
        reasons = {id: row.reason for id, row in dropped.items()}
        return SimpleNamespace(funnel=funnel, kept=kept, dropped=dropped, reasons=reasons, out=out)

    return run

"""Exporting curated rows as Parquet, in the Hugging Face Hub's layout."""

from collections import Counter
from pathlib import Path
from typing import get_args

from msgspec.structs import asdict

from suitesmith.corpus.sieve import batched
from suitesmith.errors import require_extra
from suitesmith.records.example import Example, Split
from suitesmith.records.files import atomic_write
from suitesmith.records.jsonl import read_rows


def export_parquet(rows: Path, out: Path, *, credit: bool = False) -> dict[str, int]:
    """Write `<split>.parquet` with `id`, `source` and `target`, and count each split's rows.

    If any row is down-weighted there is a `weight` column too, in every split, since `datasets`
    loads splits only when their columns agree. `credit` adds `origin`, `licence` and `family`.
    """
    require_extra("pipeline", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    names = ["id", "source", "target", *(["origin", "licence", "family"] if credit else [])]
    columns = dict.fromkeys(names, pyarrow.string())
    sizes: Counter[str] = Counter()
    for row in read_rows(rows, Example):
        sizes[row.split] += 1
        if row.weight != 1:
            columns["weight"] = pyarrow.float64()
    schema = pyarrow.schema(columns)
    for split in sizes:
        records = (
            asdict(row) | {"target": row.tests}
            for row in read_rows(rows, Example)
            if row.split == split
        )
        with (
            atomic_write(out / f"{split}.parquet") as file,
            pyarrow.parquet.ParquetWriter(file, schema) as writer,
        ):
            for batch in batched(records, 2000):
                writer.write_table(pyarrow.Table.from_pylist(batch, schema))
    return {split: sizes[split] for split in get_args(Split)}

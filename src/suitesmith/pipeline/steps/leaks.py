"""The `check_leaks` step: refusing training and dev rows that resemble the test split."""

from collections.abc import Iterator
from pathlib import Path

from suitesmith.corpus.overlap.leaks import leaks
from suitesmith.errors import InputError
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import AdapterSettings
from suitesmith.pipeline.stage import Stage
from suitesmith.records.example import Example
from suitesmith.records.files import write_json
from suitesmith.records.funnel import Dropped
from suitesmith.records.jsonl import read_rows
from suitesmith.records.task import Task

_MAX_LISTED = 10


def check_leaks(stage: Stage, adapter: AdapterSettings, *, pool: Path, out: Path) -> None:
    """Fail if rows resemble the test split. Overlap within a published data set is only counted."""
    settings, frozen = stage.settings, stage.settings.pool.frozen
    published = frozen if frozen and frozen.is_published else None
    by_loss = settings.select.by == "loss"
    if not by_loss and not published:
        in_dev = read_rows(pool / "overlap.jsonl", Dropped)
        _refuse("the pool's dev split", [f"{row.id}: {row.detail}" for row in in_dev])

    used = ("train", "validation") if by_loss else ("train",)
    counts = {"checked": 0, "like_test": 0}

    def rows() -> Iterator[Example]:
        for row in read_rows(Path(adapter.rows), Example):
            if row.split in used:
                counts["checked"] += 1
                yield row

    # If the corpus is the pool's own data set, allow the overlap that it was published with.
    curated = Path(adapter.rows) in map(layout.rows, layout.CURATION)
    allowed_origin = None
    if curated and published and published in settings.corpus.sources:
        allowed_origin = published.name
    test, found = list(read_rows(pool / "test.jsonl", Task)), []
    for row, likeness in leaks(rows(), test, [settings.stage_c.overlap]):
        counts["like_test"] += 1
        if row.origin != allowed_origin:
            found.append(f"{row.id}: {likeness}")
    _refuse(adapter.rows, found)
    write_json(out, counts)


def _refuse(place: str, found: list[str]) -> None:
    if found:
        more = [f"and {len(found) - _MAX_LISTED:,} more"] if len(found) > _MAX_LISTED else []
        raise InputError(
            f"{place} has rows that resemble the test split, so no score would be held out:\n  "
            + "\n  ".join([*found[:_MAX_LISTED], *more])
            + "\nTake them out. In curation, the stage C filter `contaminated` does that."
        )

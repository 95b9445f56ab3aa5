"""A run's tables, from the small files in metrics/ alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from suitesmith.analysis.stats import Stats
from suitesmith.analysis.tables import arms_table, funnel_table
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Settings
from suitesmith.records.funnel import Funnel

T = TypeVar("T")


def summary(settings: Settings, seconds: Mapping[str, float]) -> str:
    tables = [arms_table(read(layout.STATS, Stats), seconds)]
    if funnels := read_funnels():
        tables.insert(0, f"Curation\n\n{funnel_table(funnels, settings.published)}")
    return "\n" + "\n\n".join(tables) + "\n"


def read_funnels() -> dict[str, Funnel]:
    """Of curation; empty in a profile that trains nothing."""
    funnels = {stage: read(layout.FUNNELS / f"{stage}.json", Funnel) for stage in layout.CURATION}
    return funnels if funnels["corpus"].read else {}


def read(path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)

"""Building a run's summary tables, using only the small files in metrics/."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from suitesmith.analysis.stats import Stats
from suitesmith.analysis.tables import arms_table, funnel, leaderboard
from suitesmith.pipeline import layout
from suitesmith.pipeline.settings import Settings
from suitesmith.records.funnel import Funnel

T = TypeVar("T")

_FLAWS = (
    ("dev_like_test", "dev", "Dev rows of this pool that resemble its test split"),
    ("families_in_both_splits", "test_families", "Test families that are also in dev"),
    ("with_undefined_names", "test", "Rows that use names which they do not define"),
)
"""For each flaw of a pool: its count's key in `Funnel.counts`, its total's key, and a label."""


def summary(settings: Settings, seconds: Mapping[str, float]) -> str:
    stats = read(layout.STATS, Stats)
    parts = []
    if funnels := read_funnels():
        parts.append(f"Curation\n\n{funnel(funnels, settings.published).markdown()}")
    if benchmark := settings.benchmark:
        parts += [f"Beside {benchmark.name}", leaderboard(stats, benchmark).markdown()]
        parts.append("\n".join(f"- {difference}" for difference in benchmark.differences))
    parts += [arms_table(stats, seconds), *cautions(settings.adapters)]
    return "\n" + "\n\n".join(parts) + "\n"


def cautions(adapters: Iterable[str]) -> list[str]:
    """Warnings about leaks and other flaws of a frozen pool, which is evaluated unchanged."""
    counts = read(layout.FUNNELS / "harvest.json", Funnel).counts
    found = [
        f"{flaw}: {counts[key]:,} of {counts.get(total, 0):,}."
        for key, total, flaw in _FLAWS
        if key in counts
    ]
    for adapter in adapters:
        path = layout.LEAKS / f"{adapter}.json"
        if path.exists() and (rows := read(path, dict[str, int]))["like_test"]:
            found.append(
                f"Rows of `{adapter}` that resemble the test split, as the data set was "
                f"published: {rows['like_test']:,} of {rows['checked']:,}."
            )
    return found


def read_funnels() -> dict[str, Funnel]:
    """Each curation stage's row counts; empty in a profile that trains nothing."""
    funnels = {stage: read(layout.FUNNELS / f"{stage}.json", Funnel) for stage in layout.CURATION}
    return funnels if funnels["corpus"].read else {}


def read(path: Path, kind: type[T]) -> T:
    return msgspec.json.decode(path.read_bytes(), type=kind)

"""The settings of the statistics: the metric and contrasts, declared before any result."""

from collections.abc import Collection
from typing import Annotated, Literal

from msgspec import Meta, Struct

from suitesmith.errors import InputError
from suitesmith.records.grade import Level

_EVERY_ARM = "*"


class Benchmark(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A published leaderboard, to show beside the arms."""

    name: str
    published: dict[str, dict[str, float]] = {}
    """The published figures, by leaderboard entry and then by our name for the metric."""
    differences: tuple[str, ...] = ()
    """How this set-up differs from the published one."""


class StatsSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    level: Level = "repair"
    metric: str = "grounded_score"
    """The primary metric. If it is measured at each harness level, the one at `level` is used."""
    contrasts: tuple[Annotated[str, Meta(pattern=r"^\S+ - [^\s*]+$")], ...] = ("* - zero",)
    """Each is `ARM - BASELINE`, where `*` stands for every other arm."""
    steps: dict[str, str] = {}
    """Named contrasts that split a total gain into steps, such as `decoding: calls - zero`."""
    bootstrap: Literal["family", "study"] = "family"
    """Resample whole families, or with `study` single functions, as the published study did."""
    resamples: Annotated[int, Meta(ge=200, le=20_000)] = 2000
    holm: bool = True
    """Apply Holm's correction for multiple comparisons."""
    seed: Annotated[int, Meta(ge=0)] = 0

    def check(self, arms: Collection[str]) -> None:
        for arm in (side for contrast in self.contrasts for side in contrast.split(" - ")):
            if arm not in (_EVERY_ARM, *arms):
                raise InputError(
                    f"stats.contrasts names `{arm}`, which is not an arm; the arms are: "
                    + ", ".join(arms)
                )
        for name, contrast in self.steps.items():
            if tuple(contrast.split(" - ")) not in self.pairs(arms):
                raise InputError(f"stats.steps.{name}: `{contrast}` is none of stats.contrasts")

    def pairs(self, arms: Collection[str]) -> list[tuple[str, str]]:
        """Expand `contrasts` to (arm, baseline) pairs.

        Repeated and reversed pairs are dropped, since they would inflate Holm's correction.
        """
        pairs: list[tuple[str, str]] = []
        for contrast in self.contrasts:
            left, baseline = contrast.split(" - ")
            for arm in arms if left == _EVERY_ARM else [left]:
                if arm != baseline and not {(arm, baseline), (baseline, arm)} & set(pairs):
                    pairs.append((arm, baseline))
        return pairs

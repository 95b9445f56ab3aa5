"""The records of the statistics: per-function scores, estimates and contrasts."""

from collections.abc import Iterable

from msgspec import Struct

from suitesmith.analysis.settings import StatsSettings
from suitesmith.records.grade import Level

ALPHA = 0.05
POWER = 0.8

Figure = bool | float | None
"""One metric's value for one function; None where it is undefined."""
Column = list[Figure]
"""One metric's values, for each function of a pool."""


def at(metric: str, level: Level) -> str:
    """The key of `metric` at a harness level, such as `grounded_score@repair`."""
    return f"{metric}@{level}"


def seeds_by_arm(names: Iterable[str]) -> dict[str, list[str]]:
    """Group names by arm: `a/seed-0` and `a/seed-1` go under `a`, and a plain `b` under `b`."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(name.partition("/")[0], []).append(name)
    return groups


class ScoreTable(Struct, frozen=True, kw_only=True):
    """Per-function scores. They are enough for a paired test between runs, without the suites."""

    settings: StatsSettings
    ids: list[str]
    """The sorted task ids. `families`, `sources` and `mutants` are in the same order."""
    families: list[str]
    sources: list[str]
    """A hash of each function's source."""
    mutants: list[str]
    """Hashes of each function's set of mutants."""
    arms: dict[str, dict[str, Column]]
    """Maps an arm (`arm/seed-N` if it has several seeds), then a metric, to a column."""
    no_model: list[str] = []
    """The arms with no model. Their replies are empty, so they score only at level `search`."""


class Estimate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A mean over `n` functions, with its interval if there are at least two families."""

    mean: float
    n: int
    low: float | None = None
    high: float | None = None
    p: float | None = None
    """For a difference, the two-sided p-value against a true mean of zero."""
    resolvable: float | None = None
    """For a difference: the minimum detectable effect, at 80% power."""


class Contrast(Struct, frozen=True, kw_only=True):
    """`arm` minus `baseline`, on the functions where both have `metric`."""

    arm: str
    baseline: str
    metric: str
    difference: Estimate
    wins: int
    """The number of functions on which `arm` has the higher value."""
    losses: int
    p: float | None
    """The final p-value: `difference.p`, after Holm's correction if `stats.holm` is set."""
    unpaired: int = 0
    """The number of functions left out because either arm has no value for them."""
    too_few: bool = False
    """Whether there are too few families for a difference of any size to be significant."""

    @property
    def significant(self) -> bool:
        """Whether p is below `ALPHA` and the interval excludes 0."""
        low, high = self.difference.low, self.difference.high
        if self.p is None or low is None or high is None:
            return False
        return self.p < ALPHA and not low <= 0 <= high


class ArmStats(Struct, frozen=True, kw_only=True):
    metrics: dict[str, Estimate]
    figures: dict[str, float]
    """Statistics with no confidence interval, such as the validation loss or tokens per suite."""
    invalid: dict[Level, dict[str, int]]
    """The number of invalid suites, by level and then by reason."""
    failures: dict[str, int]
    """By cause, how many tests still fail after level `study` fills in the expected values."""
    asserts: dict[str, int]
    """The number of asserts that the model wrote, by kind."""
    kills: dict[str, tuple[int, int]]
    """By mutant category, (caught, run) over the valid suites at the primary level."""


class Spread(Struct, frozen=True, kw_only=True):
    """How much an arm's primary metric varies between its training seeds."""

    arms: list[str]
    """The name of each seed's results: `arm/seed-N`."""
    mean: float
    deviation: float
    lowest: float
    highest: float


class Stats(Struct, frozen=True, kw_only=True):
    settings: StatsSettings
    primary: str
    """The key of the primary metric, such as `grounded_score@repair`."""
    levels: list[Level]
    functions: int
    families: int
    arms: dict[str, ArmStats]
    """By arm name. An arm with several seeds holds their mean, and each seed is `arm/seed-N`."""
    contrasts: list[Contrast]
    spreads: dict[str, Spread]
    no_model: list[str] = []

    def find(self, arm: str, metric: str, level: Level | None = None) -> Estimate | None:
        """Look up an arm's metric. A per-level metric is read at `level`, or `settings.level`."""
        metrics = self.arms[arm].metrics
        return metrics.get(metric) or metrics.get(at(metric, level or self.settings.level))

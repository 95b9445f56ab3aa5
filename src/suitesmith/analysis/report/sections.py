"""Building the data for each section of the report's template."""

from collections.abc import Mapping
from math import isclose

from msgspec import Struct

from suitesmith.analysis import wording
from suitesmith.analysis.listing import REASONS
from suitesmith.analysis.report import charts
from suitesmith.analysis.stats.records import Contrast, Stats, at
from suitesmith.analysis.tables import TextTable
from suitesmith.analysis.wording import names
from suitesmith.records.grade import Level
from suitesmith.suites.asserts import KINDS

LOSSES = {
    "killed": charts.GREEN,
    "survived": charts.AMBER,
    "lost with an invalid suite": charts.RULE,
}
"""The label and colour of each part of a `score_parts` bar."""


class HeatmapCell(Struct, frozen=True):
    text: str
    heat: float = 0.0
    """The strength of the cell's colour, from 0 to 1."""
    note: str = ""


Heatmap = dict[str, list[HeatmapCell]]
"""Maps a row's label to its cells, one for each arm."""


def headline(stats: Stats) -> tuple[str, str]:
    """Two sentences: which arm is best, and whether its lead is significant."""
    order, metric = wording.ranking(stats), wording.label(stats.primary)
    if not order:
        return f"No arm has a {metric}.", ""
    means = list(wording.primary_means(stats).values())
    best = wording.number(stats.primary, means[0])
    tied = [arm for arm, mean in zip(order, means, strict=True) if isclose(mean, means[0])]
    if len(order) == 1:
        return f"The {metric} of {names(*order)} is {best}.", "There is no other arm."
    if len(tied) > 1:
        return f"{names(*tied)} tie for the best {metric}: {best}.", ""
    declared = {
        other: each
        for each in primary_contrasts(stats)
        for other in order[1:]
        if {each.arm, each.baseline} == {order[0], other}
    }
    claims = {
        "Its lead over {} is real.": [arm for arm in declared if declared[arm].significant],
        "Its lead over {} could be chance.": [
            arm for arm in declared if not declared[arm].significant
        ],
        "No test against {} was declared.": [arm for arm in order[1:] if arm not in declared],
    }
    lead = " ".join(claim.format(names(*arms)) for claim, arms in claims.items() if arms)
    return f"{names(order[0])} has the best {metric}: {best}.", lead


def primary_contrasts(stats: Stats) -> list[Contrast]:
    return [each for each in stats.contrasts if each.metric == stats.primary]


def forest(stats: Stats) -> list[tuple[Contrast, str]]:
    """Each contrast on the primary metric with its forest plot row. All rows share one scale."""
    contrasts = primary_contrasts(stats)
    found = [each.difference for each in contrasts]
    ends = [abs(end) for each in found for end in (each.low, each.mean, each.high) if end]
    limit = 1.1 * max(ends, default=0.1)
    return [(each, charts.forest_row(each, limit)) for each in contrasts]


def score_parts(stats: Stats, level: Level) -> tuple[str, TextTable]:
    """Chart and tabulate each arm's score at `level`, as (share of valid suites) x (kill rate)."""
    shares, rows = {}, []
    for name, arm in stats.arms.items():
        if at("grounded_validity", level) not in arm.metrics:
            rows.append([name, *[wording.MISSING] * 3])
            continue
        valid = arm.metrics[at("grounded_validity", level)].mean
        scored = arm.metrics.get(at("grounded_score", level))
        score = scored.mean if scored else 0.0
        shares[name] = (score, max(valid - score, 0), 1 - max(valid, score))
        kills = f"{score / valid:.3f}" if valid else wording.MISSING
        rows.append([name, f"{valid:.3f}", kills, f"{score:.3f}"])
    chart = charts.stacked_shares(shares, list(LOSSES.values()))
    return chart, TextTable(["arm", "valid", "\N{MULTIPLICATION SIGN} kills", "= score"], rows)


def invalid_suites(stats: Stats) -> Heatmap:
    return _counts(
        [
            {
                f"{level}: {REASONS[reason]}": count
                for level, reasons in arm.invalid.items()
                for reason, count in reasons.items()
            }
            for arm in stats.arms.values()
        ],
        [f"{level}: {reason}" for level in stats.levels for reason in REASONS.values()],
    )


def failing_tests(stats: Stats) -> Heatmap:
    columns = [arm.failures for arm in stats.arms.values()]
    causes = sorted({cause for column in columns for cause in column})
    causes.sort(key=lambda cause: -sum(column.get(cause, 0) for column in columns))
    return _counts(columns, causes)


def assert_kinds(stats: Stats) -> Heatmap:
    columns = [arm.asserts for arm in stats.arms.values()]
    return {
        kind: [_share(column.get(kind, 0), sum(column.values())) for column in columns]
        for kind in KINDS
        if any(kind in column for column in columns)
    }


def kills(stats: Stats) -> Heatmap:
    columns = [arm.kills for arm in stats.arms.values()]
    return {
        category: [_share(*column.get(category, (0, 0))) for column in columns]
        for category in sorted({category for column in columns for category in column})
    }


def _counts(columns: list[dict[str, int]], order: list[str]) -> Heatmap:
    most = max((count for column in columns for count in column.values()), default=0)
    return {
        row: [_count(column, row, most) for column in columns]
        for row in order
        if any(row in column for column in columns)
    }


def _count(column: Mapping[str, int], row: str, most: int) -> HeatmapCell:
    return HeatmapCell(f"{column.get(row, 0):,}", column.get(row, 0) / most)


def _share(part: int, whole: int) -> HeatmapCell:
    if not whole:
        return HeatmapCell(wording.MISSING)
    return HeatmapCell(f"{part / whole:.0%}", part / whole, f"{part:,} of {whole:,}")

"""The statistics as tables, which the terminal, the cards and the report all show."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from tabulate import tabulate

from suitesmith.analysis import wording
from suitesmith.analysis.settings import Benchmark
from suitesmith.analysis.stats.records import Contrast, Stats, at
from suitesmith.analysis.wording import MISSING, label, number
from suitesmith.records.funnel import Funnel
from suitesmith.records.grade import Level

_SCORE_PARTS = ("validity", "grounded_validity", "mutation_score")
_SECONDARY = ("bugs_caught", "line_coverage", "branch_coverage")
_HELD_OUT_SCORES = ("cosmic_ray_score", "arith_score")
"""Scores on mutants that curation never sees."""
_REPLY_QUALITY = ("right_as_written", "cut_off")
"""Metrics that show how much of a score is due to the harness, or to the token cap."""


class TextTable(Struct, frozen=True):
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    """How many leading columns hold text and are left-aligned. The rest hold numbers."""

    def markdown(self) -> str:
        """The table in Markdown, padded so that it also reads well in a terminal."""
        return tabulate(
            [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in self.rows],
            self.header,
            tablefmt="pipe",
            disable_numparse=True,
            colalign=["left" if i < self.labels else "right" for i in range(len(self.header))],
        )


def arms_table(stats: Stats, seconds: Mapping[str, float] = {}) -> str:
    """Render a run's tables as Markdown, ending with the arms and the primary contrasts.

    `seconds` is each arm's generation time for a suite.
    """
    sample, primary = wording.sample(stats.functions, stats.families), stats.primary
    main = main_contrasts(stats.contrasts, primary, stats.settings.level)
    declared = [each for each in main if each.metric.split("@")[0] == primary.split("@")[0]]
    sections = {
        "What the arms write": habits(stats, seconds),
        "Several samples for each function": samples(stats),
        "Spread between training seeds": spreads(stats),
        "Grounded score by harness level, and on mutants that curation never saw": levels(stats),
        f"Arms, by {label(primary)}, on {sample}": arms(stats),
        "Paired differences": differences(declared),
    }
    parts = [f"{title}\n\n{table.markdown()}" for title, table in sections.items() if table.rows]
    return "\n\n".join(filter(None, [*parts, wording.steps(stats), wording.method(stats.settings)]))


def main_contrasts(contrasts: list[Contrast], primary: str, level: Level) -> list[Contrast]:
    """Select the contrasts to show: on the primary metric, then on the score's parts.

    A pair of arms with neither, as when one arm has no model, is shown at level `search`.
    """
    parts = [at(name, level) for name in (*_SCORE_PARTS, "right_as_written")]
    keys = dict.fromkeys([primary, "validity", *parts, "cut_off"])
    main = [each for key in keys for each in contrasts if each.metric == key]
    shown = {(each.arm, each.baseline) for each in main}
    searched = at(primary.partition("@")[0], "search")
    return main + [
        c for c in contrasts if c.metric == searched and (c.arm, c.baseline) not in shown
    ]


def arms(stats: Stats) -> TextTable:
    """Each arm's primary metric, the parts of its score, and any profile-specific metrics."""
    primary = stats.settings.metric
    extra = [key for arm in stats.arms.values() for key in arm.metrics if "@" not in key]
    others = [
        name for name in _present(stats, [*_SCORE_PARTS, *_SECONDARY, *extra]) if name != primary
    ]
    rows = []
    for arm in stats.arms:
        mean = stats.find(arm, primary)
        rows.append(
            [
                arm,
                _mean(stats, arm, primary),
                wording.interval(mean) if mean else MISSING,
                *(_mean(stats, arm, name) for name in others),
            ]
        )
    # Validity has a different label at level `study`.
    labels = [label(at(n, stats.settings.level) if n == "validity" else n) for n in others]
    return TextTable(["arm", label(primary), "95% interval", *labels], rows)


def samples(stats: Stats) -> TextTable:
    """Tabulate pass@k and the union score, for the arms that have several samples per function."""
    keys = {key.partition("@")[0] for arm in stats.arms.values() for key in arm.metrics}
    passes = sorted((key for key in keys if key.startswith("pass_at_")), key=lambda k: (len(k), k))
    names = ["grounded_score", "union_score", *passes]
    sampled = [arm for arm in stats.arms if stats.find(arm, "union_score")]
    rows = [[arm, *(_mean(stats, arm, name) for name in names)] for arm in sampled]
    return TextTable(["arm", *map(label, names)], rows)


def leaderboard(stats: Stats, benchmark: Benchmark) -> TextTable:
    """The arms on a benchmark's own metrics, below its published figures."""
    published = benchmark.published
    names = list(dict.fromkeys(name for row in published.values() for name in row))
    names = names or [stats.settings.metric]
    rows = [
        [entry, "published", *(_share(row.get(name)) for name in names)]
        for entry, row in published.items()
    ]
    for arm in stats.arms:
        level: Level = "search" if arm in stats.no_model else stats.settings.level
        means = [stats.find(arm, name, level) for name in names]
        rows.append([arm, f"level {level}", *(_share(m.mean if m else None) for m in means)])
    return TextTable(["entry", "from", *map(label, names)], rows, labels=2)


def _share(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2%}"


def levels(stats: Stats) -> TextTable:
    """Each arm's score at each harness level and on held-out mutants. No rows if none has one."""
    held_out = _present(stats, _HELD_OUT_SCORES)
    header = ["arm", *stats.levels, *(label(at(name, stats.settings.level)) for name in held_out)]
    scored = any(
        key.startswith("grounded_score@") for a in stats.arms.values() for key in a.metrics
    )
    if not (scored and stats.levels):
        return TextTable(header, [])
    keys = [at("grounded_score", level) for level in stats.levels] + held_out
    return TextTable(header, [[a, *(_mean(stats, a, key) for key in keys)] for a in stats.arms])


def habits(stats: Stats, seconds: Mapping[str, float]) -> TextTable:
    """Tabulate each arm's replies: size, share of correct values, truncation and speed."""
    means, shares = _present(stats, ["tests_per_suite"]), _present(stats, _REPLY_QUALITY)
    figures = list(dict.fromkeys(name for arm in stats.arms.values() for name in arm.figures))
    rows = []
    for name, arm in stats.arms.items():
        row = [name, *(_mean(stats, name, key) for key in means)]
        row += [_with_interval(stats, name, key) for key in shares]
        row += [number(key, arm.figures.get(key)) for key in figures]
        if seconds:
            row.append(f"{seconds[name]:.2f}" if name in seconds else MISSING)
        rows.append(row)
    header = ["arm", *map(label, means + shares + figures)]
    return TextTable([*header, "seconds per suite"] if seconds else header, rows)


def spreads(stats: Stats) -> TextTable:
    return TextTable(
        ["arm", "seeds", "mean", "standard deviation", "lowest", "highest"],
        [
            [
                name,
                str(len(s.arms)),
                *(f"{x:.3f}" for x in (s.mean, s.deviation, s.lowest, s.highest)),
            ]
            for name, s in stats.spreads.items()
        ],
    )


def differences(contrasts: Iterable[Contrast]) -> TextTable:
    return TextTable(
        ["metric", "contrast", "n", "difference", "95% interval", "p", "resolves", "verdict"],
        [
            [
                label(each.metric),
                f"{each.arm} - {each.baseline}",
                str(each.difference.n),
                wording.signed(each.difference.mean),
                wording.interval(each.difference, sign=True),
                wording.p_value(each.p),
                number("resolvable", each.difference.resolvable),
                wording.verdict(each),
            ]
            for each in contrasts
        ],
        labels=2,
    )


def funnel(funnels: Mapping[str, Funnel], published: Mapping[str, int] = {}) -> TextTable:
    """The rows that each stage read, dropped and kept, beside those that a published run kept."""
    rows = []
    for stage, counts in funnels.items():
        reasons = sorted(counts.dropped.items(), key=lambda item: (-item[1], item[0]))
        dropped = "; ".join(f"{reason} {count:,}" for reason, count in reasons if count)
        share = f"{counts.kept / counts.read:.1%}" if counts.read else MISSING
        row = [stage, dropped or MISSING, f"{counts.read:,}", f"{counts.kept:,}", share]
        if published:
            row.append(f"{published[stage]:,}" if stage in published else MISSING)
        rows.append(row)
    header = ["stage", "dropped, by filter", "read", "kept", "yield"]
    return TextTable([*header, "published"] if published else header, rows, labels=2)


def _present(stats: Stats, names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if any(stats.find(a, name) for a in stats.arms)]


def _with_interval(stats: Stats, arm: str, name: str) -> str:
    found = stats.find(arm, name)
    if not found or found.low is None:
        return _mean(stats, arm, name)
    return f"{found.mean:.3f} {wording.interval(found)}"


def _mean(stats: Stats, arm: str, name: str) -> str:
    found = stats.find(arm, name)
    return number(name, found.mean if found else None)

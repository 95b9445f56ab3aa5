"""Wording and number formats that the tables, the report and the cards share."""

from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.records import ALPHA, Contrast, Estimate, Stats
from suitesmith.progress import counted

MISSING = "-"

_LABELS = {
    "validity": "valid as written",
    "validity@study": "valid after the study's trimming",
    "grounded_validity": "valid once grounded",
    "cosmic_ray_score": "cosmic-ray score",
    "right_as_written": "values right as written",
    "wrong_per_suite": "wrong values per suite",
    "cut_off": "replies cut off",
    "commonest_form": "share of the commonest form",
}
_LOWER_IS_BETTER = ("vacuous", "repeated_form", "cut_off", "false_alarms_per_suite", "false_alarm")


def label(key: str) -> str:
    """A metric's label: `grounded_score@repair` -> `grounded score (repair)`."""
    name, _, level = key.partition("@")
    # Validity is the same at every level but `study`, so its label names no level.
    if key in _LABELS or name == "validity":
        return _LABELS.get(key, _LABELS[name])
    words = _LABELS.get(name, name.replace("pass_at_", "pass@").replace("_", " "))
    return words + (f" ({level})" if level else "")


def number(name: str, value: float | None) -> str:
    if value is None:
        return MISSING
    if name == "distinct_forms":
        return f"{value:.0f}"
    return f"{value:.1f}" if "_per_" in name else f"{value:.3f}"


def signed(value: float) -> str:
    return f"{value:+z.3f}"


def interval(estimate: Estimate, *, sign: bool = False) -> str:
    if estimate.low is None or estimate.high is None:
        return MISSING
    if sign:
        return f"[{signed(estimate.low)}, {signed(estimate.high)}]"
    return f"[{estimate.low:.3f}, {estimate.high:.3f}]"


def p_value(p: float | None) -> str:
    if p is None:
        return MISSING
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def names(*arms: str) -> str:
    """List arms for a sentence. Backticks keep a name such as `zero` from reading as a word."""
    *others, last = (f"`{arm}`" for arm in arms)
    return f"{', '.join(others)} and {last}" if others else last


def verdict(contrast: Contrast) -> str:
    """`better`, `worse`, or `unresolved` when the difference may be chance."""
    if not contrast.significant:
        return "unresolved"
    higher = contrast.difference.mean > 0
    if contrast.metric in _LOWER_IS_BETTER:
        return "worse" if higher else "better"
    return "better" if higher else "worse"


def sentence(contrast: Contrast) -> str:
    """State a contrast's finding in one sentence, for a reader who skips the tables."""
    arm, baseline, difference = names(contrast.arm), names(contrast.baseline), contrast.difference
    if not contrast.wins and not contrast.losses:
        if not contrast.unpaired:
            return f"{arm} and {baseline} score the same on every function."
        return (
            f"{arm} and {baseline} score the same on the {counted(difference.n, 'function')} "
            f"where both have a figure; {contrast.unpaired:,} more could not be compared."
        )
    size, side = f"{abs(difference.mean):.3f}", "above" if difference.mean > 0 else "below"
    gap = f"{arm} is {size} {side}" if float(size) else f"{arm} is level with"
    if difference.low is None or difference.high is None:
        return f"{gap} {baseline}, but one family of functions is too few to test that."
    if contrast.significant:
        return f"{gap} {baseline}, which is more than chance explains."
    if contrast.too_few:
        return f"{gap} {baseline}, but with so few families no gap could be told from chance."
    if difference.p is not None and difference.p < ALPHA and contrast.p != difference.p:
        return f"{gap} {baseline}, but among this many comparisons that could be chance."
    limit = ""
    if difference.resolvable == 1:
        limit = " The sample is too small to tell."
    elif difference.resolvable is not None:
        limit = f" The sample resolves gaps from about {difference.resolvable:.3f}."
    return f"{gap} {baseline}, which could be chance.{limit}"


def steps(stats: Stats) -> str:
    """Say in one sentence what each contrast in the `steps` setting adds; empty if none."""
    found = {f"{c.arm} - {c.baseline}": c for c in stats.contrasts if c.metric == stats.primary}
    parts = [
        f"{name} gives {signed(contrast.difference.mean)} "
        f"{interval(contrast.difference, sign=True)} ({names(contrast.arm)} against "
        f"{names(contrast.baseline)}, {verdict(contrast)})"
        for name, pair in stats.settings.steps.items()
        if (contrast := found.get(pair))
    ]
    return f"Step by step, {', and '.join(parts)}." if parts else ""


def primary_means(stats: Stats) -> dict[str, float]:
    """Each arm's mean on the primary metric, best first. Several seeds count as one arm."""
    left_out = {seed for spread in stats.spreads.values() for seed in spread.arms}
    if not stats.primary.endswith("@search") and len(stats.no_model) < len(stats.arms):
        left_out.update(stats.no_model)
    means = {
        name: arm.metrics[stats.primary].mean
        for name, arm in stats.arms.items()
        if stats.primary in arm.metrics and name not in left_out
    }
    descending = stats.primary not in _LOWER_IS_BETTER
    return dict(sorted(means.items(), key=lambda item: item[1], reverse=descending))


def ranking(stats: Stats) -> list[str]:
    return list(primary_means(stats))


def sample(functions: int, families: int) -> str:
    return f"{counted(functions, 'function')} in {counted(families, 'family', 'families')}"


def method(settings: StatsSettings) -> str:
    unit = "families" if settings.bootstrap == "family" else "functions"
    correction = "corrected by Holm's method" if settings.holm else "uncorrected"
    return f"Intervals are 95%, from resampling {unit}; p-values are {correction}."

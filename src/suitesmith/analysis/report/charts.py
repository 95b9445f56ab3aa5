"""The report's charts, as SVG in data URLs. Each is narrow enough to read on a phone."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from suitesmith.analysis.curves import Curve
from suitesmith.analysis.stats.records import Contrast
from suitesmith.analysis.wording import verdict
from suitesmith.records.funnel import Funnel

INK, MUTED, RULE = "#1c2430", "#66707f", "#dfe3e8"
GREEN, AMBER, RED, BLUE = "#0f766e", "#eab54e", "#be3a34", "#3563a8"
_VERDICT_COLOURS = {"better": GREEN, "worse": RED, "unresolved": MUTED}
_WIDTH_INCHES = 3.8
_ROW_INCHES = 0.3

P = ParamSpec("P")


def _chart(draw: Callable[Concatenate[Axes, P], None]) -> Callable[P, str]:
    """Decorate `draw` to get fresh axes in the report's style and return an SVG data URL."""

    @wraps(draw)
    def render(*args: P.args, **kwargs: P.kwargs) -> str:
        with matplotlib.rc_context(
            {
                "font.sans-serif": ["Inter", "Helvetica Neue", "Segoe UI", "DejaVu Sans"],
                "font.size": 8.5,
                "text.parse_math": False,  # An arm's name may hold a dollar sign.
                "svg.fonttype": "none",
                "svg.hashsalt": "suitesmith",  # Otherwise the SVG's element ids are random.
                "axes.edgecolor": RULE,
                "axes.labelcolor": MUTED,
                "xtick.labelcolor": MUTED,
                "xtick.color": RULE,
                "ytick.labelcolor": INK,
                "ytick.left": False,
                "legend.frameon": False,
            }
        ):
            figure = Figure((_WIDTH_INCHES, 2.2), layout="constrained")
            axes = figure.subplots()
            axes.spines[["top", "right", "left"]].set_visible(False)
            draw(axes, *args, **kwargs)
            svg = io.BytesIO()
            figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

    return render


@_chart
def forest_row(axes: Axes, contrast: Contrast, limit: float) -> None:
    """Draw one row of a forest plot: a difference and its interval, from -`limit` to `limit`."""
    _set_height(axes, 0.62)
    found, colour = contrast.difference, _VERDICT_COLOURS[verdict(contrast)]
    axes.axvline(0, color=INK, linewidth=0.8, linestyle=(0, (2, 2)))
    if found.low is not None and found.high is not None:
        axes.plot([found.low, found.high], [0, 0], color=colour, lw=3, solid_capstyle="round")
    axes.plot(found.mean, 0, "o", color=colour, markersize=9, markeredgecolor="white")
    axes.set(xlim=(-limit, limit), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], symmetric=True, prune="both"))
    axes.tick_params(labelsize=7.5)


@_chart
def stacked_shares(axes: Axes, rows: Mapping[str, Sequence[float]], colours: Sequence[str]) -> None:
    """Draw a bar for each row, whose parts add up to one. The first part is labelled."""
    _label_rows(axes, list(rows))
    for place, parts in enumerate(rows.values()):
        lefts = [sum(parts[:index]) for index in range(len(parts))]
        axes.barh(place, parts, 0.72, lefts, color=colours)
        inside = parts[0] > 0.18
        axes.text(
            parts[0] + (-0.02 if inside else 0.02),
            place,
            f"{parts[0]:.0%}",
            color="white" if inside else INK,
            ha="right" if inside else "left",
            va="center_baseline",
        )
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))


@_chart
def funnel(axes: Axes, stages: Mapping[str, Funnel]) -> None:
    """Draw a bar for each stage: the rows kept, on top of the rows read."""
    _label_rows(axes, list(stages))
    read, kept = [s.read for s in stages.values()], [s.kept for s in stages.values()]
    bars = axes.barh(range(len(stages)), read, 0.72, color=RULE)
    axes.barh(range(len(stages)), kept, 0.72, color=BLUE)
    axes.bar_label(bars, [f"{count:,}" for count in kept], padding=4, color=INK)
    axes.set_xlim(0, 1.25 * max(read))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


@_chart
def loss(axes: Axes, curve: Curve) -> None:
    marker = "o" if len(curve.loss) == 1 else ""
    axes.plot(list(curve.loss), list(curve.loss.values()), color=BLUE, lw=1.5, marker=marker)
    _label_steps(axes)


@_chart
def dev(axes: Axes, curve: Curve) -> None:
    axes.plot(list(curve.dev), list(curve.dev.values()), "o-", color=GREEN, lw=1.5, markersize=4)
    if curve.base is not None:
        axes.axhline(curve.base, color=MUTED, linewidth=1, linestyle="--", label="base model")
    if curve.chosen is not None and curve.chosen in curve.dev:
        point = curve.chosen, curve.dev[curve.chosen]
        axes.plot(*point, "o", color=INK, markersize=11, fillstyle="none", label="chosen")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0)
    axes.margins(0.06, 0.15)
    _label_steps(axes)


def _label_rows(axes: Axes, names: list[str]) -> None:
    _set_height(axes, _ROW_INCHES * len(names) + 0.35)
    # Shorten long labels to leave room for the bars. A table beside each chart has the full names.
    labels = [name if len(name) <= 22 else f"{name[:10]}…{name[-10:]}" for name in names]
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.5)


def _label_steps(axes: Axes) -> None:
    axes.set_xlabel("step")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(axis="y", color=RULE, linewidth=0.6)


def _set_height(axes: Axes, inches: float) -> None:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.set_figheight(inches)

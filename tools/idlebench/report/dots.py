"""Charts with one row for each figure: a dot, its interval, and its distribution if known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.collections import PolyCollection

from idlebench.log.model import Estimate, Histogram
from idlebench.report.canvas import INK, MUTED, PALETTE, fit_axis, new_figure, plain, to_uri
from idlebench.views.findings import Verdict

ROW_INCHES = 0.21
MAX_HEADING = 105


class Dot(NamedTuple):
    label: str
    colour: str
    estimate: Estimate
    remark: str  # written at the right
    doubtful: bool = False
    histogram: Histogram | None = None
    p99: float | None = None


def outline(histogram: Histogram, row: int) -> list[tuple[float, float]]:
    """A histogram mirrored about its row. Square roots keep the tail's few samples visible."""
    edges, counts = histogram
    heights = [0.42 * (count / max(counts)) ** 0.5 for count in counts]
    side = [(edge, height) for i, height in enumerate(heights) for edge in edges[i:i + 2]]
    return [(x, row - y) for x, y in side] + [(x, row + y) for x, y in reversed(side)]


def draw_dot(axes: Any, dot: Dot, row: int) -> None:
    value, low, high = dot.estimate
    if dot.histogram:
        axes.add_collection(PolyCollection([outline(dot.histogram, row)], color=dot.colour,
                                           alpha=0.3, linewidth=0.6), autolim=False)
    if dot.p99 is not None:
        axes.plot([dot.p99], [row], "|", color=dot.colour, markersize=9, markeredgewidth=1.4)
    if low is not None and high is not None:
        axes.plot([low, high], [row, row], color=dot.colour, linewidth=2, solid_capstyle="butt")
    if value is not None:
        axes.plot([value], [row], "o", color=dot.colour, markersize=5.5,
                  markerfacecolor="white" if dot.doubtful else dot.colour)


def extent(dot: Dot) -> list[float]:
    edges = dot.histogram.edges if dot.histogram else []
    return [x for x in (*dot.estimate, dot.p99, *edges[:1], *edges[-1:]) if x is not None]


def dot_chart(rows: Sequence[Dot | str], axis_label: str, unit: str, signed: bool) -> str:
    """A row that is only text is a heading."""
    figure = new_figure(7.6, ROW_INCHES * (len(rows) + 0.4))
    axes = figure.add_subplot()
    beside = {"transform": axes.get_yaxis_transform(), "va": "center"}
    for index, row in enumerate(rows):
        if isinstance(row, str):
            axes.axhspan(index - 0.42, index + 0.42, color="#f1f3f6", linewidth=0, zorder=2)
            axes.text(0.008, index, plain(row, MAX_HEADING), weight="bold", **beside)
        else:
            draw_dot(axes, row, index)
            axes.text(-0.012, index, plain(row.label), ha="right", **beside)
            axes.text(1.012, index, plain(row.remark), color=MUTED, **beside)
    values = [x for row in rows if isinstance(row, Dot) for x in extent(row)]
    if signed:
        axes.axvline(0, color=INK, linewidth=0.8, zorder=1)
    fit_axis(axes, "x", values + [0] * signed, unit, 5 if len(unit) > 4 else 9, signed)
    axes.set(ylim=(len(rows) - 0.3, -0.7), yticks=[], xlabel=plain(axis_label))
    axes.tick_params(labeltop=len(rows) > 25)
    return to_uri(figure)


def verdict_chart(verdicts: Sequence[Verdict]) -> str:
    """One claim's effect in each run, beside the published figure."""
    first = verdicts[0]
    count = len(verdicts) + bool(first.published)
    figure = new_figure(3.2, ROW_INCHES * (count + 0.4))
    axes = figure.add_subplot()
    labels = [f"{v.run.letter} {'emulated' if v.run.virtual else 'measured'}" for v in verdicts]
    dots = [Dot(label, PALETTE[v.run.index % len(PALETTE)], v.effect, "")
            for label, v in zip(labels, verdicts)]
    for row, dot in enumerate(dots):
        draw_dot(axes, dot, row)
    if first.published:
        ends = first.published[0], first.published[-1]
        axes.axvspan(*ends, color=MUTED, alpha=0.15)
        axes.plot(ends, [count - 1] * 2, "D-", color=MUTED, markersize=4, linewidth=2)
        labels.append("published")
    axes.axvline(0, color=INK, linewidth=0.8, zorder=1)
    values = [0, *first.published, *(x for dot in dots for x in extent(dot))]
    fit_axis(axes, "x", values, first.unit, 5, signed=True)
    axes.set(ylim=(count - 0.3, -0.7), yticks=range(count), yticklabels=labels)
    return to_uri(figure)

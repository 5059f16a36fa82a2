"""Charts of lines in a grid of panels that share their scales and one legend."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator

from idlebench.log.model import Estimate
from idlebench.report.canvas import INK, fit_axis, new_figure, plain, to_uri

DASHES = ("-", "--", ":", "-.")
MARKERS = "os^Dv"
MAX_COLUMNS = 3
MAX_LEVELS = 6


class Style(NamedTuple):
    label: str
    colour: str
    variant: int  # picks the dashes and the marker


class Line(NamedTuple):
    style: Style
    points: list[tuple[float, Estimate]]


class Axis(NamedTuple):
    label: str
    unit: str
    signed: bool = False


def pen(style: Style, marked: bool) -> dict[str, Any]:
    return {"color": style.colour, "linestyle": DASHES[style.variant % len(DASHES)],
            "marker": MARKERS[style.variant % len(MARKERS)] if marked else "",
            "linewidth": 1.4, "markersize": 4}


def draw_line(axes: Any, line: Line, marked: bool) -> None:
    axes.plot([x for x, _ in line.points],
              [math.nan if y.value is None else y.value for _, y in line.points],
              **pen(line.style, marked))
    bars = [(x, y.low, y.high) for x, y in line.points if None not in (y.low, y.high)]
    if bars:
        axes.vlines(*zip(*bars), color=line.style.colour, linewidth=1.2)
        axes.fill_between(*zip(*bars), color=line.style.colour, alpha=0.12, linewidth=0)


def fit_share_axis(axes: Any, least: float) -> None:
    axes.set(yscale="log", ylim=(least, 1.3))
    shares = [10.0 ** -decade for decade in range(1 - math.ceil(math.log10(least)))]
    axes.set_yticks(shares, [f"{100 * share:g}%" for share in shares])
    axes.minorticks_off()
    axes.yaxis.grid(True)


def line_chart(panels: Mapping[str, Sequence[Line]], x: Axis, y: Axis, marked: bool = False) -> str:
    """With `marked`, x holds the levels of a factor. A y unit of 'share' runs from 1 downwards."""
    columns = 2 if len(panels) == 4 else min(len(panels), MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = new_figure(min(8.4, 6 * columns), 2.55 * rows - 0.45)
    figure.subplots_adjust(wspace=0.1, hspace=0.3)
    lines = [line for panel in panels.values() for line in panel]
    xs = {value for line in lines for value, _ in line.points}
    ys = [end for line in lines for _, point in line.points for end in point if end is not None]
    for index, (title, panel) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        for line in panel:
            draw_line(axes, line, marked)
        fit_axis(axes, "x", xs, x.unit, 5 if columns > 2 else 7, x.signed)
        if marked and len(xs) <= MAX_LEVELS:
            axes.xaxis.set_major_locator(FixedLocator(sorted(xs)))
        if y.unit == "share":
            fit_share_axis(axes, min(ys))
        else:
            fit_axis(axes, "y", ys + [0] * y.signed, y.unit, 6, y.signed)
        if y.signed:
            axes.axhline(0, color=INK, linewidth=0.8, zorder=1)
        axes.set_title(plain(title))
        axes.tick_params(labelleft=index % columns == 0)
        axes.set(ylabel=plain(y.label) if index % columns == 0 else "",
                 xlabel=plain(x.label) if index + columns >= len(panels) else "")
    styles = [style for style in dict.fromkeys(line.style for line in lines) if style.label]
    if styles:
        figure.legend([Line2D([], [], **pen(style, marked)) for style in styles],
                      [plain(f" {style.label}") for style in styles],
                      loc="upper left", bbox_to_anchor=(1, 1))
    return to_uri(figure)

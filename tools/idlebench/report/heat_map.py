"""A matrix as a heat map, ruled and labelled by topology."""

import itertools
import math
from typing import Any

from matplotlib.ticker import FuncFormatter

from idlebench.log.model import text
from idlebench.report.canvas import INK, MUTED, Chart, new_figure, plain, to_uri
from idlebench.views.matrix import LEVELS, Matrix, Place
from idlebench.views.quantities import quantity

MOST_WITH_FIGURES = 16
MOST_LABELS = 32
# As on the console: colours span at least this share of the least value, or noise would stand out.
LEAST_SPAN = 0.1
RULE_WIDTHS = (2.2, 1.2, 0.4)  # for each of LEVELS
WORDS = ("package", "cache", "core")


def spans(places: list[Place], depth: int) -> list[range]:
    """The stretches of CPUs that share their first `depth` levels."""
    lengths = (len(list(group)) for _, group in
               itertools.groupby(places, lambda place: place.groups[:depth]))
    return list(itertools.starmap(range, itertools.pairwise(
        itertools.accumulate(lengths, initial=0))))


def draw_topology(axes: Any, places: list[Place], inches: float) -> float:
    """Rules between the groups, and their names beside the rows. Returns the width of the names."""
    offset, groups_above = 34.0, 0
    named = []
    for depth in range(len(LEVELS)):
        groups = spans(places, depth + 1)
        if groups_above < len(groups) and places[0].groups[depth] is not None:
            named.append((depth, groups))
        groups_above = len(groups)
    for depth, groups in reversed(named):
        if len(groups) > MOST_LABELS:
            continue
        for span in groups:
            if span.start:
                for rule in axes.axhline, axes.axvline:
                    rule(span.start - 0.5, color=INK, linewidth=RULE_WIDTHS[depth])
            first = places[span.start]
            kind = f" {first.core_type[:4]}" if depth == len(LEVELS) - 1 else ""
            axes.annotate(plain(f"{WORDS[depth]} {text(first.groups[depth])}{kind}".strip()),
                          (0, (span.start + span.stop - 1) / 2), xycoords=("axes fraction", "data"),
                          xytext=(-offset, 0), textcoords="offset points", ha="right", va="center",
                          color=MUTED, fontsize=min(9, 60 * inches / len(groups)))
        offset += 58
    return offset


def write_figures(axes: Any, matrix: Matrix, dark_from: float) -> None:
    for (y, sleeper), (x, waker) in itertools.product(enumerate(matrix.places), repeat=2):
        if (value := matrix.value(waker, sleeper)) is not None:
            axes.text(x, y, plain(matrix.figure(waker, sleeper)), ha="center", va="center",
                      fontsize=8, color="white" if value > dark_from else INK)


def heat_map(matrix: Matrix) -> Chart:
    """The matrix needs at least one value."""
    places = matrix.places
    rows = [[math.nan if (value := matrix.value(waker, sleeper)) is None else value
             for waker in places] for sleeper in places]
    low = min(matrix.values)
    high = max(*matrix.values, low + max(LEAST_SPAN * abs(low), 1))

    inches = min(6.4, max(2.6, 0.42 * len(places)))
    figure = new_figure(inches, inches)
    axes = figure.add_subplot()
    image = axes.imshow(rows, cmap="YlOrRd", vmin=low, vmax=high, interpolation="none")
    ticks = range(0, len(places), math.ceil(len(places) / MOST_LABELS))
    labels = [text(places[tick].apic_id) for tick in ticks]
    axes.set_xticks(ticks, labels, rotation=90 if len(ticks) > MOST_WITH_FIGURES else 0)
    axes.set_yticks(ticks, labels)
    axes.set(xlabel="waker", title=plain(matrix.title))
    axes.set_ylabel("sleeper", labelpad=draw_topology(axes, places, inches) - 14)
    figure.colorbar(image, cax=axes.inset_axes((1.04, 0, 0.15 / inches, 1)),
                    format=FuncFormatter(lambda value, _: plain(quantity(value, matrix.unit))))
    if len(places) <= MOST_WITH_FIGURES:
        write_figures(axes, matrix, low + 0.6 * (high - low))
    return Chart(to_uri(figure), "Each square is one pair of CPUs, named by APIC ID. Columns are "
                 f"in the order of the rows. {matrix.remarks}")

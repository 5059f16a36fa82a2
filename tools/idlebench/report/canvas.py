"""What all charts share: style, axes that speak in units, and the step from figure to image."""

import base64
import io
import math
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from idlebench.views.quantities import quantity

INK = "#1f2933"
MUTED = "#66707c"
# Okabe and Ito's colours, which stay apart for colour-blind readers, then some of Tol's, then more:
# a laptop has up to twenty idle methods.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255",
           "#999933", "#44aa99", "#aa4499", "#555555", "#117733", "#cc6677", "#8c510a", "#9970ff",
           "#000000", "#e7298a", "#66c61e", "#a0a8b8")
MAX_LABEL = 64
LOG_FROM_RATIO = 20

matplotlib.rcdefaults()
matplotlib.rcParams.update({
    "svg.fonttype": "none", "svg.hashsalt": "idlebench", "font.size": 9,
    "font.sans-serif": ["Liberation Sans", "Arial", "Helvetica", "DejaVu Sans"],
    "text.color": INK, "axes.labelcolor": MUTED, "xtick.color": MUTED, "ytick.color": MUTED,
    "axes.edgecolor": "#c3cad3", "axes.spines.top": False, "axes.spines.right": False,
    "axes.titlesize": 9, "axes.titleweight": "bold", "axes.titlelocation": "left",
    "axes.titley": 1.0, "axes.axisbelow": True, "grid.color": "#e9ecf0", "legend.frameon": False,
    "xtick.major.size": 0, "ytick.major.size": 0,
})


class Chart(NamedTuple):
    uri: str
    caption: str


def plain(text: str, most: int = MAX_LABEL) -> str:
    """Text that fits a chart, and that Matplotlib will not read as mathematics."""
    return (text if len(text) <= most else text[:most - 1] + "…").replace("$", r"\$")


def log_ticks(low: float, high: float, most: int) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in (1, 2, 5), (1, 3), (1,):
        ticks = [step * 10.0 ** decade for decade in decades for step in steps]
        ticks = [tick for tick in ticks if low / 1.15 <= tick <= high * 1.15]
        if len(ticks) <= most:
            break
    return ticks[::math.ceil(len(ticks) / most) or 1]


def fit_axis(axes: Any, which: str, values: Iterable[float], unit: str, most_ticks: int,
             signed: bool = False) -> None:
    """Scale the x or y axis to the values: logarithmic if they span much, unless signed."""
    known = sorted(values) or [0]
    low, high = known[0], known[-1]
    least = next((value for value in known if value > 0), math.inf)
    axis, set_scale = getattr(axes, f"{which}axis"), getattr(axes, f"set_{which}scale")
    if not signed and high >= least * LOG_FROM_RATIO:
        if low > 0:
            set_scale("log")
            limits, ticks = (low / 1.25, high * 1.25), log_ticks(least, high, most_ticks)
        else:
            set_scale("symlog", linthresh=least, linscale=0.5)
            below = log_ticks(least, -low, most_ticks // 2) if -low > 3 * least else []
            above = log_ticks(least, high, most_ticks // 2 if below else most_ticks)
            limits = 1.25 * low - least / 4, high * 1.25
            ticks = [*(-tick for tick in below), 0, *above]
        axis.set_major_locator(FixedLocator(ticks))
    else:
        margin = max((high - low) * 0.06, abs(high) * 0.01) or 1
        limits = low - margin, high + margin
        axis.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10]))
    getattr(axes, f"set_{which}lim")(limits)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: plain(quantity(round(value, 9), unit))))
    axis.grid(True)


def new_figure(width: float, height: float) -> Any:
    """In inches, not counting the labels around it."""
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(left=0, right=1, bottom=0, top=1)
    return figure


def to_uri(figure: Any) -> str:
    """An image of its own: no text in it can touch the page, and a reader can save it."""
    svg = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

"""Charts for experiments with a duration: the histogram of gaps, and counts over time."""

from collections.abc import Iterator

from matplotlib.ticker import FuncFormatter, NullLocator

from idlebench.log.model import Estimate, Histogram, Run, number, text
from idlebench.log.records import Record
from idlebench.report.canvas import PALETTE, Chart, fit_axis, new_figure, plain, to_uri
from idlebench.report.lines import Axis, Line, Style, line_chart
from idlebench.views.quantities import quantity
from idlebench.views.tables import emulated_label
from idlebench.views.totals import counts, heartbeats

MAX_COUNTS = len(PALETTE)


def gap_chart(run: Run, gaps: Record, histogram: Histogram) -> Chart:
    unit = text(gaps.get("unit"))
    limit = number(gaps.get("limit_ns")) if unit == "ns" else None
    figure = new_figure(7.6, 2.1)
    axes = figure.add_subplot()
    axes.stairs(histogram.counts, histogram.edges, fill=True, color=PALETTE[0])
    words = "Gaps by their length."
    if limit is not None:
        axes.axvline(limit, color=PALETTE[1], linestyle="--")
        words += f" The dashed line is the limit of {quantity(limit, unit)}."
    fit_axis(axes, "x", histogram.edges + ([] if limit is None else [limit]), unit, 9)
    axes.set(yscale="log", ylim=(0.5, max(10, 2 * max(histogram.counts))), ylabel="gaps",
             xlabel=plain(f"{run.letter} gap{emulated_label([run])}".strip()))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: quantity(value)))
    axes.yaxis.set_minor_locator(NullLocator())
    return Chart(to_uri(figure), words)


def progress_chart(run: Run, beats: list[Record]) -> Chart | None:
    """Counts that stayed at zero are named, not drawn."""
    last = counts(beats[-1])
    grown = [name for name, total in last.items() if number(total)][:MAX_COUNTS]
    timed = [(time, counts(beat)) for beat in beats
             if (time := number(beat.get("elapsed_s"))) is not None]
    if not grown or not timed:
        return None
    lines = [Line(Style(name, PALETTE[index], index),
                  [(time, Estimate(number(seen.get(name)), None, None)) for time, seen in timed])
             for index, name in enumerate(grown)]
    zero = ", ".join(name for name, total in last.items() if total == 0)
    remark = f" These stayed at zero: {zero}." if zero else ""
    return Chart(line_chart({run.letter: lines}, Axis("time", "s", signed=True),
                            Axis(f"count so far{emulated_label([run])}", "")),
                 f"The totals at each heartbeat.{remark}")


def endurance_charts(run: Run, experiment: str) -> Iterator[Chart]:
    for gaps in run.boot.all("gaps"):
        if text(gaps.get("experiment")) == experiment and (found := Histogram.of(gaps)):
            yield gap_chart(run, gaps, found)
    if (beats := heartbeats(run).get(experiment)) and (chart := progress_chart(run, beats)):
        yield chart

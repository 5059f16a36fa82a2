"""Chooses charts from the shape of the records alone, so that new experiments get them too."""

import itertools
from collections.abc import Iterator, Sequence

from idlebench.log.model import (Estimate, Factors, Histogram, Result, Run, Scalar, array, fields,
                                 group_by, number, numbers, text)
from idlebench.log.records import Record
from idlebench.report.canvas import PALETTE, Chart
from idlebench.report.dots import Dot, dot_chart
from idlebench.report.lines import Axis, Line, Style, line_chart
from idlebench.views.quantities import describe, estimate_parts, field_unit, level
from idlebench.views.tables import baseline_of, emulated_label, names_in

MAX_ROWS = 120
MAX_PANELS = 12
MAX_LINES = 24
LEAST_SWEEP = 3  # a line through two levels would suggest a shape that nobody measured


class Colours:
    """Gives each level of a factor one colour throughout a page."""

    def __init__(self) -> None:
        self.seen: dict[str, dict[Scalar, int]] = {}

    def of(self, name: str, value: Scalar) -> str:
        levels = self.seen.setdefault(name, {})
        return PALETTE[levels.setdefault(value, len(levels)) % len(PALETTE)]


class Arrangement:
    """Of the factors that vary, one picks the colour and the others pick the panel."""

    def __init__(self, rows: Sequence[Factors], colours: Colours, along: str = "") -> None:
        names = [name for name in names_in(rows) if name != along]
        levels = {name: len({row.get(name) for row in rows}) for name in names}
        varying = [name for name in names if levels[name] > 1]
        self.hue = max(varying, key=lambda name: (name == "idle", levels[name]), default="")
        self.facets = [name for name in varying if name != self.hue]
        self.fixed = describe({name: rows[0].get(name) for name in names if name not in varying})
        self.colours = colours

    def panel(self, factors: Factors) -> str:
        shown = {name: factors[name] for name in self.facets if name in factors}
        return describe(shown) if self.facets else self.fixed

    def style(self, factors: Factors, run: Run) -> Style:
        if not self.hue:
            return Style(run.letter, PALETTE[run.index % len(PALETTE)], run.index)
        value = factors.get(self.hue)
        name = value if isinstance(value, str) else (
            f"no {self.hue}" if value is None else f"{self.hue}={level(self.hue, value)}")
        return Style(f"{name} {run.letter}".strip(), self.colours.of(self.hue, value), run.index)

    def caption(self, words: str, shortened: bool) -> str:
        fixed = f" All with {self.fixed}." if self.fixed and self.facets else ""
        return words + fixed + (" Only the first part fits this chart." if shortened else "")


def metric_label(results: Sequence[Result]) -> str:
    return results[0].metric.replace("_", " ") + emulated_label(result.run for result in results)


def trimmed_histogram(result: Result) -> Histogram | None:
    """With its outer edges drawn in to the least and the greatest sample."""
    if result.histogram is None:
        return None
    edges, counts = result.histogram
    least, most = number(result.further.get("min")), number(result.further.get("max"))
    if least is not None and most is not None:
        edges = [min(max(edge, least), most) for edge in edges]
    return Histogram(edges, counts)


def against(results: Sequence[Result]) -> str:
    """A sentence that names the baselines, if there are any."""
    names = dict.fromkeys(filter(None, map(baseline_of, results)))
    return f" Against {'; '.join(names)}." if names else ""


def dots(results: Sequence[Result], colours: Colours) -> Chart:
    layout = Arrangement([result.factors for result in results], colours)
    baselines_differ = len(set(map(baseline_of, results))) > 1
    rows: list[Dot | str] = []
    for title, panel in group_by(results, lambda result: layout.panel(result.factors)).items():
        rows += [title] if title else []
        for result in panel:
            label, colour, _ = layout.style(result.factors, result.run)
            if result.run.letter:
                colour = PALETTE[result.run.index % len(PALETTE)]
            value, _ = estimate_parts(result.estimate, result.unit, result.is_difference)
            remarks = [value, *result.caveats]
            remarks += [f"against {baseline_of(result)}"] if baselines_differ else []
            rows.append(Dot(label, colour, result.estimate, "  ".join(remarks),
                            bool(result.caveats), trimmed_histogram(result),
                            number(result.further.get("p99"))))
    words = "Each dot is a value, with a bar for its 95% interval."
    if not baselines_differ:
        words += against(results)
    if any(result.histogram for result in results):
        words += (" The shape is the distribution of all samples, widened where they are few, and "
                  "the stroke is the 99th percentile.")
    if any(result.caveats for result in results):
        words += " Hollow dots are flagged."
    first = results[0]
    return Chart(dot_chart(rows[:MAX_ROWS], metric_label(results), first.unit, first.is_difference),
                 layout.caption(words, len(rows) > MAX_ROWS))


def line_style(layout: Arrangement, results: Sequence[Result]) -> Style:
    """The style of one line, whose label carries the flags of its results."""
    style = layout.style(results[0].factors, results[0].run)
    flags = sorted({flag for result in results for flag in result.caveats})
    return style._replace(label=f"{style.label} ({', '.join(flags)})") if flags else style


def chart_of_lines(layout: Arrangement, found: Sequence[tuple[Factors, Line]], x: Axis, y: Axis,
                   words: str, marked: bool = False) -> Chart:
    groups = group_by(found, lambda item: layout.panel(item[0]))
    panels = {title: [line for _, line in group[:MAX_LINES]]
              for title, group in list(groups.items())[:MAX_PANELS]}
    shortened = sum(map(len, panels.values())) < len(found)
    return Chart(line_chart(panels, x, y, marked), layout.caption(words, shortened))


def tail(histogram: Histogram) -> list[tuple[float, Estimate]]:
    """The share of samples at or above each edge. The last is drawn as half a sample."""
    total = sum(histogram.counts)
    passed = itertools.accumulate(histogram.counts, initial=0)
    return [(edge, Estimate(max(total - count, 0.5) / total, None, None))
            for edge, count in zip(histogram.edges, passed)]


def tails(results: Sequence[Result], colours: Colours) -> Chart:
    layout = Arrangement([result.factors for result in results], colours)
    found = [(result.factors, Line(line_style(layout, [result]), tail(histogram)))
             for result in results if (histogram := trimmed_histogram(result))]
    return chart_of_lines(
        layout, found, Axis(metric_label(results), results[0].unit),
        Axis("samples above", "share"),
        "The tails: the share of samples that lie above each value. A line crosses 1% at its 99th "
        "percentile and ends at its largest sample.")


def sweep_lines(results: Sequence[Result], along: str) -> list[list[Result]]:
    return list(group_by(results, lambda result: (
        result.run, frozenset(item for item in result.factors.items() if item[0] != along)
    )).values())


def swept_factor(results: Sequence[Result]) -> str | None:
    """The numeric factor that strings these results into the fewest lines, if one does."""
    lines = {name: len(sweep_lines(results, name)) for name in results[0].factors
             if len({number(result.factors[name]) for result in results}) >= LEAST_SWEEP
             and all(number(result.factors[name]) is not None for result in results)}
    best = min(lines, key=lambda name: lines[name], default=None)
    return best if best is not None and 1.5 * lines[best] <= len(results) else None


def sweep(results: Sequence[Result], along: str, colours: Colours) -> Chart:
    layout = Arrangement([result.factors for result in results], colours, along)
    found = []
    for group in sweep_lines(results, along):
        points = sorted(((float(r.factors[along] or 0), r.estimate) for r in group),
                        key=lambda point: point[0])
        found.append((group[0].factors, Line(line_style(layout, group), points)))
    first = results[0]
    return chart_of_lines(layout, found, Axis(along, field_unit(along)),
                          Axis(metric_label(results), first.unit, first.is_difference),
                          f"Bars and bands are 95% intervals.{against(results)}", marked=True)


def result_charts(results: Sequence[Result], colours: Colours) -> Iterator[Chart]:
    """The charts for the results of one metric of one experiment."""
    results = [result for result in results if result.estimate.value is not None]
    shapes = group_by(results, lambda result: frozenset(result.factors)).values()
    sweeps = [([r for line in sweep_lines(group, along) if len(line) > 1 for r in line], along)
              for group in shapes if (along := swept_factor(group)) is not None]
    swept = {result for group, _ in sweeps for result in group}
    for group, along in sweeps[:MAX_PANELS]:
        yield sweep(group, along, colours)
    if rest := [result for result in results if result not in swept]:
        yield dots(rest, colours)
    if spread := [result for result in results if result.histogram]:
        yield tails(spread, colours)


def series_charts(series: Sequence[tuple[Run, Record]], colours: Colours) -> Iterator[Chart]:
    """One chart over time for each metric."""
    read = [(run, record) for run, record in series if numbers(record.get("values"))]
    groups = group_by(read, lambda item: (text(item[1].get("metric")), text(item[1].get("unit"))))
    for (metric, unit), group in groups.items():
        factors = [fields(record.get("factors")) for _, record in group]
        layout = Arrangement(factors, colours)
        found = []
        for levels, (run, record) in zip(factors, group):
            readings = zip(array(record.get("seconds")), array(record.get("values")))
            points = [(time, Estimate(number(value), None, None))
                      for time, value in readings if number(time) is not None]
            found.append((levels, Line(layout.style(levels, run), points)))
        label = metric.replace("_", " ") + emulated_label(run for run, _ in group)
        yield chart_of_lines(layout, found, Axis("time", "s", signed=True), Axis(label, unit),
                             f"{label.capitalize()} over time.")

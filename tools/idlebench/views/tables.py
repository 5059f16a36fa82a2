"""The tables that the terminal and the report share. None knows an experiment by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from idlebench.log.model import (SPREAD, Factors, Result, Run, fields, group_by, numbers, scalar,
                                 text)
from idlebench.log.records import Record
from idlebench.views.percentiles import LEAST_SAMPLES, MEDIANS, UNBOUNDED_NOTE, percentile
from idlebench.views.quantities import UNKNOWN, describe, estimate_parts, level, quantity

HEADINGS = {"p999": "p99.9", "p99_low": "p99 at least", "p99_high": "p99 at most",
            "smi_samples": "hit by SMIs"}
QUALIFIERS = {"control", "core_type"}  # factors that any part of an experiment may have


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool = False


def has_content(column: Column) -> bool:
    return bool(set(column.cells) - {"", UNKNOWN})


@dataclass
class Table:
    title: str
    columns: list[Column]
    note: str = ""

    def __post_init__(self) -> None:
        self.columns = list(filter(has_content, self.columns))

    def __bool__(self) -> bool:
        return bool(self.columns or self.note)

    @property
    def rows(self) -> Iterable[tuple[str, ...]]:
        return zip(*(column.cells for column in self.columns))

    def as_text(self) -> str:
        padded = []
        for heading, cells, numeric in self.columns:
            width = max(map(len, [heading, *cells]))
            pad = str.rjust if numeric else str.ljust
            padded.append([pad(cell, width) for cell in [heading, *cells]])
        lines = ["  ".join(row) for row in zip(*padded)] + [self.note]
        return "\n".join([self.title, *(f"  {line}".rstrip() for line in lines if line)])


def fold_constants(columns: Sequence[Column]) -> tuple[list[Column], str]:
    """The columns that vary, and a note in place of those that would repeat one value."""
    same = {heading: cells[0] for heading, cells, _ in columns
            if len(cells) > 1 and len(set(cells)) == 1}
    said = ", ".join(f"{heading} {cell}" for heading, cell in same.items() if cell != UNKNOWN)
    return [c for c in columns if c.heading not in same], f"For all: {said}." if said else ""


def names_in(rows: Iterable[Factors]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def field_columns(rows: Sequence[Factors], names: Iterable[str]) -> list[Column]:
    return [
        Column(name, [level(name, row.get(name)) for row in rows],
               not any(isinstance(row.get(name), str) for row in rows))
        for name in names
    ]


def by_metric(results: Iterable[Result]) -> list[list[Result]]:
    """With those of one experiment together."""
    return [
        group
        for experiment in group_by(results, lambda result: result.experiment).values()
        for group in group_by(experiment, lambda result: (result.metric, result.unit)).values()
    ]


def by_part(results: Iterable[Result]) -> Iterator[list[Result]]:
    """The results that belong in one table: of one metric, and with a factor in common."""
    for group in by_metric(results):
        first = group[0].factors.keys() - QUALIFIERS
        yield from group_by(group, lambda result: first.isdisjoint(result.factors)).values()


def identity_columns(results: Sequence[Result]) -> list[Column]:
    factors = [result.factors for result in results]
    return [*field_columns(factors, names_in(factors)),
            Column("log", [result.run.letter for result in results])]


def emulated_label(runs: Iterable[Run]) -> str:
    """A suffix for the title of anything that shows figures from these runs."""
    distinct = list(dict.fromkeys(runs))
    letters = [run.letter for run in distinct if run.virtual]
    if not letters:
        return ""
    return " (emulated)" if len(letters) == len(distinct) else f" (emulated: {', '.join(letters)})"


def baseline_of(result: Result) -> str:
    return describe({name: value for name, value in result.baseline.items()
                     if value != result.factors.get(name)}) or (
        "its twin" if "control" in result.factors else "")


def further_figure(result: Result, name: str) -> str:
    if name in LEAST_SAMPLES:
        return percentile(result, name).in_words(result.unit)
    if name in ("p99_low", "p99_high"):
        is_shown = percentile(result).value is not None
        return quantity(result.further.get(name) if is_shown else None, result.unit)
    return quantity(result.further.get(name), result.unit if name in SPREAD else "")


def result_table(results: Sequence[Result]) -> Table:
    first = results[0]
    parts = [estimate_parts(r.estimate, r.unit, r.is_difference) for r in results]
    further = [Column(HEADINGS.get(name, name), [further_figure(r, name) for r in results], True)
               for name in names_in(result.further for result in results)]
    counts = Column("samples" if first.metric in MEDIANS else "n",
                    [quantity(result.n) for result in results], True)
    further, note = fold_constants([*further, counts])
    if any(percentile(result).unbounded for result in results):
        note = f"{note} {UNBOUNDED_NOTE}".strip()
    return Table(
        f"{first.experiment}: {first.metric}{emulated_label(r.run for r in results)}",
        [
            *identity_columns(results),
            Column("against", [baseline_of(result) for result in results]),
            Column("median" if first.metric in MEDIANS else "value",
                   [value for value, _ in parts], True),
            Column("95% interval", [interval for _, interval in parts], True),
            *further,
            Column("flags", [" ".join(result.caveats) for result in results]),
        ],
        note,
    )


def result_tables(results: Sequence[Result]) -> list[Table]:
    """The figures, and their evidence, which is only a note if it is the same for all."""
    evidence = [result.evidence for result in results]
    columns, note = fold_constants(field_columns(evidence, names_in(evidence)))
    table = result_table(results)
    if any(map(has_content, columns)):
        return [table, Table(f"Evidence{emulated_label(result.run for result in results)}",
                             [*identity_columns(results), *columns], note)]
    table.note = f"{table.note} {note.replace('For all', 'Evidence')}".strip()
    return [table]


def records_of(runs: Iterable[Run], kind: str) -> list[tuple[Run, Record]]:
    return [(run, record) for run in runs for record in run.boot.all(kind)]


def record_table(title: str, runs: Sequence[Run], kind: str) -> Table:
    """Every field of every record of a kind."""
    found = records_of(runs, kind)
    rows = [fields(record) for _, record in found]
    names = [name for name in names_in(rows) if name not in ("seq", "kind")]
    return Table(title, [Column("log", [run.letter for run, _ in found]),
                         *field_columns(rows, names)])


def check_table(runs: Sequence[Run]) -> Table:
    found = records_of(runs, "check")
    figures = [
        Column(name, [quantity(scalar(check.get(name)), text(check.get("unit")))
                      for _, check in found], True)
        for name in ("expected", "measured", "tolerance")
    ]
    outcomes = {"true": "passed", "false": "FAILED"}
    return Table(f"Self-checks{emulated_label(runs)}", [
        Column("log", [run.letter for run, _ in found]),
        Column("check", [text(check.get("name")) for _, check in found]),
        *figures,
        Column("outcome", [outcomes.get(text(check.get("ok")), "not run") for _, check in found]),
    ])


def skip_table(runs: Sequence[Run]) -> Table:
    found = records_of(runs, "skip")
    return Table("Skipped", [
        Column("log", [run.letter for run, _ in found]),
        Column("experiment", [text(skip.get("experiment")) for _, skip in found]),
        Column("factors", [describe(fields(skip.get("factors"))) for _, skip in found]),
        Column("reason", [text(skip.get("reason")) for _, skip in found]),
    ])


def series_table(run: Run) -> Table:
    found = run.boot.all("series")
    values = [numbers(series.get("values")) for series in found]
    units = [text(series.get("unit")) for series in found]
    picks: dict[str, Callable[[list[float]], float]] = {
        "first": lambda known: known[0], "min": min, "max": max, "last": lambda known: known[-1],
    }
    return Table(f"Over time{emulated_label([run])}", [
        Column("experiment", [text(series.get("experiment")) for series in found]),
        Column("metric", [text(series.get("metric")) for series in found]),
        Column("factors", [describe(fields(series.get("factors"))) for series in found]),
        *(Column(name, [quantity(pick(known) if known else None, unit)
                        for known, unit in zip(values, units)], True)
          for name, pick in picks.items()),
    ])

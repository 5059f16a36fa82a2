"""From the records that a piece of advice or of the audit cites, to their charts and rows."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from idlebench.log.model import Result, Run, text
from idlebench.log.records import Record
from idlebench.report import words
from idlebench.report.charts import Charts, anchor
from idlebench.report.sheets import Sheet
from idlebench.views.findings import Statement
from idlebench.views.percentiles import percentile
from idlebench.views.quantities import with_interval
from idlebench.views.states import State


class Citation(NamedTuple):
    subject: str
    figures: str
    chart: str  # anchors, or empty
    row: str


def of_result(result: Result) -> tuple[str, str]:
    figures = with_interval(result.estimate, result.unit, result.is_difference)
    if (p99 := percentile(result)).value is not None:
        figures += f", p99 {p99._replace(unbounded=False).in_words(result.unit)}"
        figures += " (unbounded)" * p99.unbounded
    figures += "".join(f", flagged {flag}" for flag in result.caveats)
    name = words.capital(words.metric_name(result.metric))
    return f"{name}: {words.phrases(words.conditions(result))}".rstrip(": "), figures


def in_words(run: Run, record: Record) -> tuple[str, str]:
    if record["kind"] == "result":
        return of_result(Result(run, record))
    if record["kind"] == "state":
        state = State(run, record)
        named = {"exit latency": "exit_ns", "break-even time": "break_even_ns"}
        return f"Idle state {state.name}", ", ".join(
            f"{name} {with_interval(state.estimate(field), 'ns')}" for name, field in named.items()
            if state.estimate(field).value is not None)
    return f"The {text(record['kind'])} record {text(record.get('name'))}".strip(), ""


class Citations:
    def __init__(self, charts: Charts, sheets: Iterable[Sheet]) -> None:
        self.charts = charts.showing
        self.rows = {row for sheet in sheets if sheet.table.columns for row in sheet.anchors}
        self.records = cache(lambda run: {record["seq"]: record for record in run.boot.records})

    def of(self, run: Run, statement: Statement) -> list[Citation]:
        found = []
        for seq in dict.fromkeys(statement.cited):
            if (record := self.records(run).get(seq)) is None:
                found.append(Citation(f"Record {seq}", "missing from the log", "", ""))
            else:
                place = anchor(run, record)
                found.append(Citation(*in_words(run, record), self.charts.get(place, ""),
                                      place if place in self.rows else ""))
        return found

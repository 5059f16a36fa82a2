"""Fills the page's template. Jinja escapes every value, and the page holds no script."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from idlebench.log.inputs import faults
from idlebench.log.model import Result, Run, fields, group_by, text
from idlebench.report.canvas import PALETTE, Chart
from idlebench.report.dots import verdict_chart
from idlebench.report.endurance import endurance_charts
from idlebench.report.figures import Colours, result_charts, series_charts
from idlebench.report.heat_map import heat_map
from idlebench.report.states import state_charts
from idlebench.report.topology import topology
from idlebench.views import findings, tables, totals
from idlebench.views.configuration import differences
from idlebench.views.findings import Verdict
from idlebench.views.matrix import matrices
from idlebench.views.quantities import level
from idlebench.views.states import state_tables
from idlebench.views.tables import Column, Table

MEANINGS = {
    "latency": "Time from the signal to the sleeper's first timestamp. The value is the median.",
    "round_trip": "Time from the signal to the sleeper's reply, on the waker's clock alone.",
    "waker_cost": "Time that sending the signal takes.",
    "residency": "Share of the time in the state asked for, or a deeper one.",
    "power": "Power of the packages that take part.",
    "energy": "Energy of the packages that take part, for one solution.",
    "all_awake": "Time from the first signal until the last of all other CPUs is awake.",
    "all_sent": "Time that signalling all other CPUs takes.",
    "throughput": "Units of work per second.",
    "cycles": "Core cycles that one worker needs for a unit of work.",
    "frequency": "The workers' effective clock.",
    "time_per_n3": "Time to invert a matrix and check it, divided by its order cubed.",
    "temperature": "The temperature once it had settled.",
    "ipi_share": "Share of the handoffs that took an IPI.",
    "job_cycles": "Cycles for one job, beside a halted or a spinning CPU.",
    "completion": "Mean time from waking to the end of a burst.",
}
FOLDED = ("round_trip", "waker_cost")  # cross-checks, which start out closed


class Claim(NamedTuple):
    verdicts: list[Verdict]  # one for each run
    chart: str


class Metric(NamedTuple):
    name: str
    meaning: str
    prominent: bool
    charts: list[Chart]
    tables: list[Table]
    tables_open: bool


class Experiment(NamedTuple):
    name: str
    claims: list[Claim]
    metrics: list[Metric]
    series: list[Chart]


def claims(runs: Sequence[Run]) -> list[Claim]:
    groups = group_by((verdict for run in runs for verdict in findings.verdicts(run)),
                      lambda verdict: (verdict.experiment, verdict.claim))
    found = []
    for group in groups.values():
        measured = [verdict for verdict in group if verdict.effect.value is not None]
        drawn = [verdict for verdict in measured if verdict.unit == measured[0].unit]
        found.append(Claim(group, verdict_chart(drawn) if drawn else ""))
    return found


def metric(results: list[Result], colours: Colours) -> Metric:
    results = [r for same in group_by(results, lambda r: r.identity).values() for r in same]
    first = results[0]
    better = f" {first.better.capitalize()} is better." if first.better else ""
    meaning = MEANINGS.get(first.metric, "") or (
        "The change from a baseline, paired by block." if first.is_difference else "")
    maps = matrices(result for result in results if result.estimate.value is not None)
    charts = list(map(heat_map, maps) if maps else result_charts(results, colours))
    return Metric(first.metric, meaning + better, first.metric not in FOLDED, charts,
                  tables.result_tables(results), not charts)


def totals_of(runs: Sequence[Run], experiment: str) -> list[Metric]:
    """The counts and extremes of an experiment with a duration, as one section."""
    found = [table for run in runs for table in totals.totals_tables(run, experiment)]
    charts = [chart for run in runs for chart in endurance_charts(run, experiment)]
    meaning = "Counts and extremes over the whole run."
    return [Metric("totals", meaning, True, charts, found, True)] if found else []


def experiments(runs: Sequence[Run], judged: list[Claim]) -> list[Experiment]:
    colours = Colours()
    results = group_by((result for run in runs for result in run.results if not result.pooled),
                       lambda result: result.experiment)
    counted = [name for run in runs for name in totals.experiments_with_totals(run)]
    series = group_by(tables.records_of(runs, "series"),
                      lambda item: text(item[1].get("experiment")))
    return [
        Experiment(
            name,
            [claim for claim in judged if claim.verdicts[0].experiment == name],
            [metric(group, colours) for group in tables.by_part(results.get(name, []))]
            + totals_of(runs, name),
            list(series_charts(series.get(name, []), colours)),
        )
        for name in dict.fromkeys([*results, *series, *counted])
    ]


def description(runs: Sequence[Run]) -> Table:
    """The records of which a boot has one, with a column for each run."""
    found = [
        {name: value for kind in ("begin", "machine", "firmware", "plan", "interrupts", "end")
         for name, value in fields(run.boot.first(kind)).items() if name not in ("seq", "kind")}
        for run in runs
    ]
    names = tables.names_in(found)
    return Table("Machine and run", [Column("field", names)] + [
        Column(run.letter or "value", [level(name, row.get(name)) for name in names])
        for run, row in zip(runs, found)
    ])


def render(runs: Sequence[Run]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True,
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    judged = claims(runs)
    return str(environment.get_template("page.html").render(
        runs=runs, findings=findings, faults=faults, topology=topology, palette=PALETTE,
        title=" and ".join(dict.fromkeys(map(findings.processor, runs))),
        emulated=tables.emulated_label(runs),
        claims=judged,
        experiments=experiments(runs, judged),
        state_charts=list(state_charts(runs)), state_tables=state_tables(runs),
        differences=differences({run.letter: [run] for run in runs}),
        idle_methods=tables.record_table("Idle methods", runs, "idle"),
        checks=tables.check_table(runs),
        skips=tables.skip_table(runs),
        details=[
            description(runs),
            tables.record_table("Settings", runs, "setting"),
            tables.record_table("Clocks", runs, "clock"),
            tables.record_table("Firmware's C-states", runs, "cst"),
            tables.record_table("CPUs", runs, "cpu"),
        ],
    ))

"""Print a log's warnings, tables, verdicts and advice."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace

from idlebench.log.inputs import LOG_HELP, add_boot_option, load_runs, report_faults
from idlebench.log.model import Run
from idlebench.terminal import paragraph
from idlebench.views import findings, tables, totals
from idlebench.views.matrix import matrices, matrix_table
from idlebench.views.states import state_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help=LOG_HELP)
    add_boot_option(parser)


def listing(title: str, items: list[str]) -> str:
    return "\n".join([title, *(paragraph(item, "  ") for item in items)]) if items else ""


def sections(run: Run) -> Iterator[str]:
    yield f"{run.name}: {findings.processor(run)}\n{paragraph(findings.outline(run), '  ')}"
    yield paragraph(findings.emulation_notice(run))
    yield listing("Notes", findings.notes(run, warning=False))
    shown = [tables.check_table([run])]
    for results in tables.by_part(result for result in run.results if not result.pooled):
        shown += list(map(matrix_table, matrices(results))) or tables.result_tables(results)
    shown += state_tables([run])
    for experiment in totals.experiments_with_totals(run):
        shown += totals.totals_tables(run, experiment)
    shown += [tables.series_table(run), tables.skip_table([run])]
    yield from (table.as_text() for table in shown if table)
    # A terminal keeps the end in view, so what matters most comes last.
    label = tables.emulated_label([run])
    yield listing(f"Totals{label}", [f"{name}: {text}" for name, text in totals.conclusions(run)])
    yield listing(f"Verdicts{label}", [
        f"{verdict.experiment}, {verdict.outcome}: {verdict.claim.rstrip('.')}. "
        f"{verdict.figures} {verdict.reason}".replace("  ", " ")
        for verdict in findings.verdicts(run)
    ])
    yield listing(f"Firmware audit{label}", list(map(str, findings.audit(run))))
    yield listing(f"Advice{label}", list(map(str, findings.advice(run))))
    yield listing("Warnings", findings.warnings(run))


def main(arguments: argparse.Namespace) -> int:
    runs = load_runs(arguments.log, arguments.boot)
    # Of copies, so that what is worked out for one boot is not held while the others print.
    found = (section for run in runs for section in sections(replace(run)) if section)
    for index, section in enumerate(found):
        print(f"\n{section}" if index else section)
    sys.stdout.flush()
    return report_faults(runs)

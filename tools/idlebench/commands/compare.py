"""Compare each later log with the first: their configuration, then every result that they share.
A log may hold several boots, which are then the samples."""

import argparse
import math
from collections.abc import Iterator, Sequence

from idlebench.errors import FAILED
from idlebench.log.inputs import LOG_HELP, add_boot_option, letter, load_runs, report_faults
from idlebench.log.model import Run, group_by
from idlebench.terminal import paragraph, printable, tell
from idlebench.views import comparison, findings
from idlebench.views.comparison import Effect
from idlebench.views.configuration import differences
from idlebench.views.quantities import UNKNOWN, describe, estimate_parts, quantity
from idlebench.views.tables import Column, Table, by_part, emulated_label, field_columns, names_in

ONE_SAMPLE = (
    "Warning: one boot per side is one sample. These intervals rest on the blocks within a boot "
    "and miss whatever changes from boot to boot. Join the logs of several boots of each side "
    "into one file, with cat, to test across boots."
)


def percent(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 0 <= value < math.inf:
        raise ValueError(text)
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="LOG", help=LOG_HELP)
    parser.add_argument("others", metavar="LOG", nargs="+", help="the logs to compare with it")
    parser.add_argument("--fail-above", type=percent, metavar="PERCENT",
                        help="exit with status 1 if a result is significantly worse, "
                             "by more than this")
    add_boot_option(parser)


def effect_row(effect: Effect) -> list[str]:
    old, new = effect.pair.before[0], effect.pair.after[0]
    if effect.test is None:
        return [*(quantity(r.estimate.value, r.unit) for r in (old, new)), *[UNKNOWN] * 3]
    before, after, change, p = effect.test
    relative = effect.percent
    unit = "%" if relative else "points" if old.unit in ("%", "percent") else old.unit
    return [
        quantity(before, old.unit), quantity(after, old.unit),
        *estimate_parts(relative or change, unit, signed=True),
        "<0.001" if p < 0.001 else f"{p:.3f}",
    ]


def effect_table(effects: Sequence[Effect], name: str) -> Table:
    results = [effect.pair.before + effect.pair.after for effect in effects]
    factors = [each[0].factors for each in results]
    figures = zip(("A", name, "change", "95% interval", "p"), zip(*map(effect_row, effects)))
    first = results[0][0]
    label = " (emulated)" if any(r.run.virtual for each in results for r in each) else ""
    return Table(f"{first.experiment}: {first.metric}, {name} against A{label}", [
        *field_columns(factors, names_in(factors)),
        *(Column(heading, list(cells), True) for heading, cells in figures),
        Column("outcome", [effect.outcome for effect in effects]),
        Column("flags", [" ".join(sorted({flag for r in each for flag in r.caveats}))
                         for each in results]),
    ])


def side_outline(name: str, argument: str, runs: Sequence[Run]) -> str:
    notices = dict.fromkeys(filter(None, map(findings.emulation_notice, runs)))
    doubts = dict.fromkeys(warning for run in runs for warning in findings.failed_checks(run))
    boots = findings.counted(len(runs), "boot")
    return "\n".join([f"{name}: {printable(argument)}, {boots}, {findings.processor(runs[0])}",
                      *(paragraph(line, "   ") for line in [*notices, *doubts])])


def change_in_words(effect: Effect) -> str:
    result = effect.pair.before[0]
    before, after, change, *_ = effect_row(effect)
    return (f"{result.experiment} {result.metric} with {describe(result.factors)} went from "
            f"{before} to {after} ({change})")


def tally(name: str, effects: Sequence[Effect], base: Sequence[Run], runs: Sequence[Run]) -> str:
    outcomes = group_by(effects, lambda effect: effect.outcome or "not significantly different")
    counts = ", ".join(f"{len(found)} {outcome}" for outcome, found in outcomes.items())
    alone = [f" Only in {side}: {findings.counted(count, 'result')}."
             for side, boots in (("A", base), (name, runs))
             if (count := len(comparison.by_identity(boots)) - len(effects))]
    label = emulated_label([*base, *runs])
    return "\n".join([
        paragraph(f"{name} against A{label}: {counts or 'no results in common'}.{''.join(alone)}"),
        *(paragraph(f"{outcome}: {change_in_words(effect)}", "  ")
          for outcome in ("worse", "better") for effect in outcomes.get(outcome, []))])


def sections(sides: dict[str, Sequence[Run]], found: dict[str, list[Effect]]) -> Iterator[str]:
    table = differences(sides)
    yield table.as_text() if table else "The configuration is the same."
    for name, effects in found.items():
        by_result = {effect.pair.before[0]: effect for effect in effects}
        for results in by_part(by_result):
            yield effect_table([by_result[result] for result in results], name).as_text()
    tested = [effect for effects in found.values() for effect in effects if effect.test]
    yield "\n".join(tally(name, found[name], sides["A"], sides[name]) for name in found)
    if tested:
        yield paragraph("Figures are means, trimmed by 20% from ten samples up, so they can differ "
                        "from a log's own medians. Intervals and p-values are corrected for "
                        f"{findings.counted(len(tested), 'comparison')} (Bonferroni).")
    if not all(effect.pair.by_boot for effect in tested):
        yield paragraph(ONE_SAMPLE)


def passes(name: str, effects: Sequence[Effect], threshold: float) -> bool:
    if not any(effect.test for effect in effects):
        tell(f"--fail-above: {name} shares no result with A that can be tested")
        return False
    regressions = [effect for effect in effects if effect.regresses(threshold)]
    for effect in regressions:
        tell(f"regression in {name}: {change_in_words(effect)}")
    return not regressions


def main(arguments: argparse.Namespace) -> int:
    logs = {letter(index): log for index, log in enumerate([arguments.base, *arguments.others])}
    sides: dict[str, Sequence[Run]] = {
        name: load_runs(log, arguments.boot) for name, log in logs.items()}
    base, *others = sides.values()
    found = dict(zip(list(sides)[1:], comparison.effects(base, others)))
    print("\n".join(side_outline(name, logs[name], runs) for name, runs in sides.items()),
          *sections(sides, found), sep="\n\n", flush=True)
    status = report_faults(run for runs in sides.values() for run in runs)
    if arguments.fail_above is None:
        return status
    passed = [passes(name, effects, arguments.fail_above) for name, effects in found.items()]
    return status if all(passed) else FAILED

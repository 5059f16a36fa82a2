"""Charts of what each idle state costs."""

from collections.abc import Iterator, Sequence

from idlebench.log.model import Estimate, Run, group_by
from idlebench.report.canvas import MUTED, PALETTE, Chart
from idlebench.report.dots import Dot, dot_chart
from idlebench.report.figures import MAX_ROWS
from idlebench.views.quantities import quantity
from idlebench.views.states import State, states
from idlebench.views.tables import emulated_label


def dot(state: State, label: str, colour: str, field: str, p99: str = "") -> Dot:
    estimate = state.estimate(field)
    return Dot(f"{label} {state.run.letter}".strip(), colour, estimate,
               "  ".join([quantity(estimate.value, "ns"), *state.caveats]), bool(state.caveats),
               p99=state.number(p99))


def exits(state: State) -> list[Dot]:
    dots = [dot(state, "every CPU asleep", PALETTE[1], "package_exit_ns", "package_exit_p99_ns")]
    if state.text("wake") != "platform":
        dots.insert(0, dot(state, f"by {state.text('wake')}", PALETTE[0], "exit_ns", "exit_p99_ns"))
    dots.append(Dot(f"firmware's claim {state.run.letter}".strip(), MUTED,
                    Estimate(state.claimed_ns, None, None), quantity(state.claimed_ns, "ns")))
    return [each for each in dots if each.estimate.value is not None]


def state_charts(runs: Sequence[Run]) -> Iterator[Chart]:
    found = states(runs)
    label = emulated_label(state.run for state in found)
    rows: list[Dot | str] = []
    for name, same in group_by(found, lambda state: state.name).items():
        if dots := [each for state in same for each in exits(state)]:
            rows += [name, *dots]
    if rows:
        yield Chart(dot_chart(rows[:MAX_ROWS], f"exit latency{label}", "ns", False),
                    "Median latency at the longest sleep, less a polling CPU's, with its 95% "
                    "interval. The stroke is the 99th percentile. Hollow dots are flagged.")
    times = [dot(state, f"{state.name} against {state.text('against')}", PALETTE[2],
                 "break_even_ns")
             for state in found
             if state.estimate("break_even_ns").value and not state.text("break_even_note")]
    if times:
        yield Chart(dot_chart(times[:MAX_ROWS], f"break-even time{label}", "ns", False),
                    "The idle time from which a state uses less energy than the shallower one.")

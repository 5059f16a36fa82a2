"""Plain words for the names in records. A name that is not listed reads as itself."""

import re

from idlebench.log.model import Factors, Result, Scalar
from idlebench.views.quantities import level

EXPERIMENTS = {
    "wake": "Waking up", "sibling": "Cost to the sibling thread", "kick": "IPI or tick",
    "turbo": "Turbo", "placement": "Placing woken threads", "heat": "Time and heat",
    "depth": "Depth of sleep", "matrix": "Between CPUs", "smi": "Firmware's interruptions",
    "soak": "Endurance",
}
# Each with its name and its meaning.
METRICS = {
    "latency": ("latency", "Median time from the signal until the sleeping CPU runs."),
    "round_trip": ("round trip", "Median time until the waker sees the sleeper's reply."),
    "waker_cost": ("cost to the waker", "Median time that sending the signal takes."),
    "residency": ("residency", "Share of the time in the state asked for, or a deeper one."),
    "power": ("power", "Power of the packages that take part."),
    "energy": ("energy", "Energy of the packages that take part, for one solution."),
    "all_awake": ("time to wake all CPUs", "Median time from the first signal until the last of "
                  "all other CPUs is awake."),
    "all_sent": ("time to signal all CPUs", ""),
    "throughput": ("throughput", "Work done in a second."),
    "cycles": ("cycles", "Core cycles that one worker needs for a unit of work."),
    "frequency": ("clock", "The workers' effective clock."),
    "time_per_n3": ("time per n³", "Time to invert a matrix and check it, over its order cubed."),
    "temperature": ("temperature", ""),
    "ipi_share": ("share of IPIs", "Share of the handoffs that took an IPI."),
    "job_cycles": ("cycles per job", "Cycles for one job, beside a halted or a spinning CPU."),
    "completion": ("time to finish", "Mean time from waking to the end of a burst."),
    "residual": ("rounding error", ""),
    "irq7": ("stray IRQ 7s", ""),
}
COMPARISONS = {"_difference": "difference in", "_change": "change in"}
# Each with its heading, and the phrase that its level goes into.
FACTORS = {
    "idle": ("idle method", "{}"),
    "wake": ("woken by", "woken by {}"),
    "core_type": ("kind of core", "{} core"),
    "hz": ("tick rate", "ticks at {}"),
    "sleep_ns": ("length of sleep", "sleeps of {}"),
    "poll_ns": ("time polled first", "polling for {} first"),
    "gap_ns": ("time idle", "idle for {}"),
    "job_ns": ("length of job", "jobs of {}"),
    "burst_ns": ("length of burst", "bursts of {}"),
    "working_set_bytes": ("working set", "{} of data"),
    "workload": ("workload", "{} workload"),
    "workers": ("workers", "{} workers"),
    "worker": ("worker", "{} worker"),
    "threads": ("threads", "{} threads"),
    "order": ("order of matrix", "order {}"),
    "policy": ("policy", "{} policy"),
    "line": ("cache line", "{} cache line"),
    "turbo": ("turbo", "turbo {}"),
    "send": ("sent", "{}"),
    "against": ("against", "against {}"),
}
LEVELS: dict[tuple[str, Scalar], str] = {
    ("wake", "ipi"): "woken by IPI",
    ("wake", "timer"): "woken by its own timer",
    ("wake", "platform"): "woken by the HPET or PIT with every CPU asleep",
    ("distance", "local"): "",
    ("distance", "sibling"): "on the sibling thread",
    ("distance", "core"): "on another core",
    ("distance", "cache"): "behind another last-level cache",
    ("distance", "package"): "in another package",
    ("destination", "stay-busy"): "staying by a busy sibling",
    ("destination", "stay-idle"): "staying by an idle sibling",
    ("destination", "near-core"): "moving to a near core",
    ("destination", "far-core"): "moving to a far core",
    ("hz", 0): "no tick",
    ("poll_ns", 0): "no polling first",
    ("workers", 1): "1 worker",
    ("threads", 1): "1 thread",
    ("worker", "none"): "no worker",
}
HEADINGS = {"log": "boot", "all asleep": "with every CPU asleep", "claimed": "firmware claims",
            "by": "woken by"}
ACRONYM = re.compile(r"\b(smi|tsc|apic|ipi|cpu)(?=s?\b)")


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def spoken(names: str) -> str:
    return ACRONYM.sub(lambda found: found[0].upper(), names.replace("_", " "))


def heading(name: str) -> str:
    """Of a column or an axis, whose figures carry their own units."""
    if name in FACTORS:
        return FACTORS[name][0]
    return HEADINGS.get(name) or spoken(name.removesuffix("_ns").removesuffix("_bytes"))


def phrase(name: str, value: Scalar) -> str:
    if value is None:
        return ""
    form = FACTORS[name][1].format(level(name, value)) if name in FACTORS else (
        f"{heading(name)} {level(name, value)}")
    return LEVELS.get((name, value), form)


def phrases(factors: Factors) -> str:
    names = sorted(factors, key=lambda name: name == "against")
    return ", ".join(filter(None, (phrase(name, factors[name]) for name in names)))


def conditions(result: Result) -> Factors:
    """Its factors, with what it is set against as one more."""
    if not result.is_difference:
        return result.factors
    factors = {name: value for name, value in result.factors.items() if name != "control"}
    other = phrases({name: value for name, value in result.baseline.items()
                     if value != factors.get(name) and name != "idle"})
    idle = phrase("idle", result.baseline.get("idle"))
    named = f"{idle} ({other})" if idle and other else idle or other
    is_control = "control" in result.factors
    return factors | {"against": "itself, as a control" if is_control else named or None}


def split_metric(metric: str) -> tuple[str, str]:
    """The words for how it is compared, if it is, and the metric that is compared."""
    return next(((words, metric.removesuffix(suffix)) for suffix, words in COMPARISONS.items()
                 if metric.endswith(suffix)), ("", metric))


def metric_name(metric: str) -> str:
    comparison, base = split_metric(metric)
    return f"{comparison} {METRICS[base][0] if base in METRICS else spoken(base)}".strip()


def meaning(result: Result) -> str:
    comparison, base = split_metric(result.metric)
    name, words = METRICS.get(base, ("", ""))
    if comparison and words:
        words = f"{capital(name)}: {words[0].lower()}{words[1:]}"
    return f"{words} {capital(result.better)}{' is better.' * bool(result.better)}".strip()


def chart_title(experiment: str, subject: str) -> str:
    return f"{EXPERIMENTS.get(experiment, experiment)}: {subject}"

"""Which percentiles people may be shown: only those that their samples can support."""

from typing import NamedTuple

from idlebench.log.model import Result, number
from idlebench.views.quantities import quantity

# With fewer, the percentile is merely the largest sample.
LEAST_SAMPLES = {"p99": 100, "p999": 1000}
# With fewer, all samples lie below the true p99 in over 2.5% of runs: 0.99 ** 367 > 0.025.
LEAST_TO_BOUND_P99 = 368
UNBOUNDED_MARK = "*"
UNBOUNDED_NOTE = (f"{UNBOUNDED_MARK} Unbounded: with under {LEAST_TO_BOUND_P99} samples, "
                  "the true p99 may be far higher.")
MEDIANS = {"latency", "round_trip", "waker_cost", "all_awake", "all_sent"}


class Percentile(NamedTuple):
    value: float | None
    unbounded: bool = False

    def in_words(self, unit: str) -> str:
        return quantity(self.value, unit) + UNBOUNDED_MARK * self.unbounded


def supported(name: str, value: float | None, samples: float | None) -> Percentile:
    """`name` is p99 or p999. The value is unknown where the samples are too few, or uncounted."""
    if value is None or samples is None or samples < LEAST_SAMPLES[name]:
        return Percentile(None)
    return Percentile(value, name == "p99" and samples < LEAST_TO_BOUND_P99)


def percentile(result: Result, name: str = "p99") -> Percentile:
    return supported(name, number(result.record.get(name)), result.n)

"""What differs between two sets of boots: their configuration, and their results."""

import math
import statistics
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scipy import stats

from idlebench.log.model import Estimate, Result, Run, group_by, numbers

ALPHA = 0.05
# As the kernel estimates a centre: the 20% trimmed mean from ten values up, else the mean.
TRIM = 0.2
TRIM_FROM = 10


class Centre(NamedTuple):
    value: float
    squared_error: float
    freedom: int


def centre(values: Sequence[float], trim: float) -> Centre:
    """Yuen's terms for at least two values. Without trimming they are Welch's."""
    cut = int(trim * len(values))
    kept = sorted(values)[cut:len(values) - cut]
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    squares = statistics.pvariance(winsorized) * len(values)
    return Centre(statistics.mean(kept), squares / (len(kept) * (len(kept) - 1)), len(kept) - 1)


class Difference(NamedTuple):
    before: float
    after: float
    change: Estimate  # its interval holds together with those of the whole family
    p: float  # adjusted likewise


def difference(before: Sequence[float], after: Sequence[float], family: int) -> Difference:
    """Test one of a family of differences, with Bonferroni's correction."""
    trim = TRIM if min(len(before), len(after)) >= TRIM_FROM else 0
    old, new = centre(before, trim), centre(after, trim)
    change = new.value - old.value
    squared_error = old.squared_error + new.squared_error
    if squared_error == 0:
        return Difference(old.value, new.value, Estimate(change, change, change), float(not change))
    freedom = 1 / sum((c.squared_error / squared_error) ** 2 / c.freedom for c in (old, new))
    error = math.sqrt(squared_error)
    margin = float(stats.t.isf(ALPHA / family / 2, freedom)) * error
    p = min(1.0, family * 2 * float(stats.t.sf(abs(change) / error, freedom)))
    return Difference(old.value, new.value, Estimate(change, change - margin, change + margin), p)


@dataclass
class Pair:
    """One measurement, with its result from each boot of each side."""

    before: list[Result]
    after: list[Result]

    @property
    def by_boot(self) -> bool:
        """Whether boots are the samples. Otherwise blocks have to stand in for them."""
        return min(len(self.before), len(self.after)) > 1

    @cached_property
    def samples(self) -> list[list[float]]:
        sides = self.before, self.after
        if self.by_boot:
            return [numbers([result.estimate.value for result in side]) for side in sides]
        return [[block for result in side for block in result.blocks] for side in sides]

    @property
    def testable(self) -> bool:
        """Totals and extremes are not: they grow with the duration."""
        return not self.before[0].pooled and min(map(len, self.samples)) > 1


@dataclass
class Effect:
    pair: Pair
    test: Difference | None  # None with too few samples

    @property
    def percent(self) -> Estimate | None:
        """The change against the earlier figure, where that has a true zero to count from."""
        if self.test is None or self.test.before <= 0 or self.pair.before[0].is_difference:
            return None
        return Estimate(*(100 * (end or 0) / self.test.before for end in self.test.change))

    @property
    def outcome(self) -> str:
        if self.test is None:
            return "untested"
        if not self.test.change.excludes_zero:
            return ""
        direction = "higher" if self.test.after > self.test.before else "lower"
        better = self.pair.before[0].better
        if better not in ("higher", "lower") or self.pair.before[0].is_difference:
            return direction
        return "better" if direction == better else "worse"

    def regresses(self, threshold_percent: float) -> bool:
        size = abs(self.percent.value or 0) if self.percent else math.inf
        return self.outcome == "worse" and size > threshold_percent


def by_identity(runs: Sequence[Run]) -> dict[Hashable, list[Result]]:
    """One result from each boot that measured it."""
    found = (result for run in runs for result in {r.identity: r for r in run.results}.values())
    return group_by(found, lambda result: result.identity)


def effects(base: Sequence[Run], others: Sequence[Sequence[Run]]) -> list[list[Effect]]:
    """For each other side, the results that it shares with the base. All form one family."""
    before = by_identity(base)
    sides = [[Pair(results, after[key]) for key, results in before.items() if key in after]
             for after in map(by_identity, others)]
    family = sum(pair.testable for side in sides for pair in side)
    return [
        [Effect(pair, difference(pair.samples[0], pair.samples[1], family) if pair.testable
                else None) for pair in side]
        for side in sides
    ]

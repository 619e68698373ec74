"""Intervals, means across training seeds and ratings: numbers in and out, and no games.

Each seed is one sample. docs/intervals.md and `Rating` give the methods.
"""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..matches.intervals import SHARES, Z95, Interval

LONE_SEEDS = "A lone seed counts as one fixed agent, and two of them give no interval"


class Measurement(NamedTuple):
    """One seed's figure, with the interval of its games unless it is exact."""

    value: float
    ci95: Interval | None = None


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A mean across training seeds.

    Attributes:
        error, freedom: Its standard error by the spread of the seeds, and the degrees of freedom of that.
        noise: Its standard error by the luck of the games alone, which a few seeds can fall below by chance.
        possible: The range that it must lie in.
    """

    mean: float
    error: float
    freedom: float = math.inf
    noise: float = 0.0
    possible: Interval = (-math.inf, math.inf)

    @classmethod
    def across(cls, seeds: Sequence[Measurement], possible: Interval = possible) -> "Estimate":
        values, count = [each.value for each in seeds], len(seeds)
        noise = math.hypot(*(max(value - own[0], own[1] - value) / Z95 for value, own in seeds if own)) / count
        if count == 1:
            return cls(values[0], noise, math.inf, noise, possible)
        return cls(float(np.mean(values)), float(np.std(values, ddof=1)) / math.sqrt(count), count - 1, noise, possible)

    @property
    def has_spread(self) -> bool:
        """Whether several seeds went into it."""
        return self.freedom < math.inf

    def interval(self) -> Interval:
        """Student's, or that of the games if it is wider."""
        from scipy.special import stdtrit

        half = self.error * (Z95 if self.freedom == math.inf else float(stdtrit(self.freedom, 0.975)))
        half, (low, high) = max(half, Z95 * self.noise), self.possible
        return max(self.mean - half, min(low, self.mean)), min(self.mean + half, max(high, self.mean))

    def __sub__(self, other: "Estimate") -> "Estimate":
        """For independent estimates, with the degrees of freedom of Welch and Satterthwaite."""
        error, noise = math.hypot(self.error, other.error), math.hypot(self.noise, other.noise)
        doubt = sum((each.error / error) ** 4 / each.freedom for each in (self, other)) if error else 0
        possible = self.possible[0] - other.possible[1], self.possible[1] - other.possible[0]
        return Estimate(self.mean - other.mean, error, 1 / doubt if doubt else math.inf, noise, possible)


@dataclasses.dataclass(frozen=True, kw_only=True)
class GroupResult:
    """A label's mean across its training seeds.

    Attributes:
        label: The group's name.
        measure: What was measured, such as the share against one opponent, or the gap.
        mean: In win share.
        ci95: Its interval across the seeds. With one seed it allows for the luck of the games alone.
        by_seed: Each agent's own figure, by its name.
    """

    label: str
    measure: str
    mean: float
    ci95: Interval
    by_seed: dict[str, float]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Difference:
    """The difference between two labels' means.

    Attributes:
        first: One label.
        second: The other.
        measure: What was measured, or the benchmark's task.
        difference: The first's mean less the second's, in win share.
        ci95: Its interval, after Welch. None if each label has one seed, which says nothing about its method.
    """

    first: str
    second: str
    measure: str
    difference: float
    ci95: Interval | None


class SeedTally:
    """Collects what is measured of each seed, by (label, measure)."""

    def __init__(self) -> None:
        self.seeds: dict[tuple[str, str], dict[str, Measurement]] = {}
        self.estimates: dict[tuple[str, str], Estimate] = {}

    def add(self, label: str, measure: str, seed: str, found: Measurement, possible: Interval = SHARES) -> None:
        seeds = self.seeds.setdefault((label, measure), {})
        seeds[seed] = found
        self.estimates[label, measure] = Estimate.across([*seeds.values()], possible)

    def result(self, label: str, measure: str) -> GroupResult:
        mean, by_seed = self.estimates[label, measure], {k: v.value for k, v in self.seeds[label, measure].items()}
        return GroupResult(label=label, measure=measure, mean=mean.mean, ci95=mean.interval(), by_seed=by_seed)

    def differences(self) -> tuple[Difference, ...]:
        """For every two labels that have a measure in common."""
        labels, measures = (dict.fromkeys(key[part] for key in self.estimates) for part in range(2))
        found = []
        for (first, second), measure in itertools.product(itertools.combinations(labels, 2), measures):
            one, other = self.estimates.get((first, measure)), self.estimates.get((second, measure))
            if one and other:
                gain = one - other
                ci95 = gain.interval() if one.has_spread or other.has_spread else None
                found.append(Difference(first=first, second=second, measure=measure, difference=gain.mean, ci95=ci95))
        return tuple(found)


def mean_curve(seeds: Sequence[Mapping[int, Measurement]], possible: Interval) -> dict[int, Estimate]:
    """By steps, over those that all seeds span. Where a seed has no point, it lies on the line between two."""
    if not all(seeds):
        return {}
    first, last, curve = max(map(min, seeds)), min(map(max, seeds)), {}
    tables = [
        np.array([(at, value, *(own or (value, value))) for at, (value, own) in sorted(s.items())]) for s in seeds
    ]
    for steps in sorted({steps for each in seeds for steps in each if first <= steps <= last}):
        rows = [[float(np.interp(steps, table[:, 0], column)) for column in table.T[1:]] for table in tables]
        curve[steps] = Estimate.across([Measurement(value, (low, high)) for value, low, high in rows], possible)
    return curve

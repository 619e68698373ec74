"""Intervals, means across training seeds and ratings: numbers in and out, and no games.

Each seed is one sample. docs/intervals.md and `Rating` give the methods.
"""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from twod_env.core import Doubles

Z95 = NormalDist().inv_cdf(0.975)
Interval = tuple[float, float]
SHARES: Interval = (0.0, 1.0)
_FEW = 9
LONE_SEEDS = "A lone seed counts as one fixed agent, and two of them give no interval"
_ELO_PER_LOGIT = 400 / math.log(10)
_FAR = 30.0  # logits. A bound that is not found this far out does not exist.


@dataclasses.dataclass
class Sample:
    """Running sums of one number a game, whose expectation lies between `low` and `high`."""

    low: float = 0.0
    high: float = 1.0
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, values: Doubles) -> None:
        self.count += len(values)
        self.total += float(values.sum())
        self.squares += float(np.square(values).sum())

    @property
    def mean(self) -> float:
        return self.total / self.count

    def padded(self) -> tuple[float, float, float]:
        """The count, mean and variance with z^2 / 2 imagined games at each extreme, after Agresti and Coull.

        The variance is the sample's own, so ties narrow an interval, and the padding keeps it above zero.
        """
        pad = Z95**2 / 2
        count = self.count + 2 * pad
        mean = (self.total + pad * (self.low + self.high)) / count
        return count, mean, (self.squares + pad * (self.low**2 + self.high**2)) / count - mean**2

    def interval(self) -> Interval:
        count, mean, variance = self.padded()
        half = Z95 * math.sqrt(variance / count)
        low, high = self.bounded(mean - half), self.bounded(mean + half)
        if self.count > _FEW:
            return low, high
        from scipy.special import betaincinv

        # Too few games for a normal interval, so it is widened to Clopper and Pearson's.
        width = self.high - self.low
        wins = (self.bounded(self.mean) - self.low) / width * self.count
        least = betaincinv(wins, self.count - wins + 1, 0.025) if wins else 0
        most = betaincinv(wins + 1, self.count - wins, 0.975) if wins < self.count else 1
        return min(low, float(self.low + width * least)), max(high, float(self.low + width * most))

    def bounded(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def skewed_interval(self) -> Interval:
        """For a mean of costs, which are mostly near 0 and now and then large.

        Both ends come from a gamma distribution with the sum's mean and variance, after Fay and Feuer. The upper
        end allows for one more game that cost `high`, since rare blunders may not have shown yet.
        """
        from scipy.special import gammaincinv

        def quantile(level: float, total: float, variance: float) -> float:
            return float(gammaincinv(total**2 / variance, level)) * variance / total / self.count if total else 0.0

        # With few games the spread is itself unsure, so one of them is taken to cost nothing.
        # A lone game tells nothing of it.
        variance = max(self.squares - (self.total**2 / (self.count + 1) if self.count > 1 else 0), 1e-300)
        most = quantile(0.975, self.total + self.high, variance + self.high**2)
        # Only a judge whose values contradict each other finds more than a whole win given away.
        return quantile(0.025, self.total, variance), min(most, self.high) if self.mean <= self.high else most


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


def _fit(design: Doubles, wins: Doubles, losses: Doubles, offset: Any = 0.0, start: Any = 0.0) -> tuple[Doubles, float]:
    """The x that makes `design @ x + offset` the likeliest logits, and its deviance, by damped Newton steps."""

    def deviance(x: Doubles) -> float:
        logits = design @ x + offset
        return 2 * float(wins @ np.logaddexp(0, -logits) + losses @ np.logaddexp(0, logits))

    x = np.zeros(design.shape[1]) + start
    now = deviance(x)
    for _ in range(200):
        expected = (1 + np.tanh((design @ x + offset) / 2)) / 2
        curvature = design.T * ((wins + losses) * expected * (1 - expected)) @ design
        step = np.linalg.solve(curvature + 1e-7 * np.eye(len(x)), design.T @ (wins - (wins + losses) * expected))
        step *= 5 / max(abs(step).max(initial=0), 5)
        while (then := deviance(x + step)) > now and abs(step).max() > 1e-9:
            step /= 2
        x, now, gain = x + step, then, now - then
        if gain < 1e-7:
            break
    return x, now


def _bound(design: Doubles, agent: int, side: int, wins: Doubles, losses: Doubles, spread: float) -> float:
    """The strength, above (1) or below (-1) the likeliest, at which the profile likelihood has fallen too far."""
    from scipy.linalg import null_space
    from scipy.optimize import brentq

    count = design.shape[1]
    # One imagined game goes this bound's way. Without it a rare upset that has not come yet is ruled out too soon.
    own = side * design[:, agent] / (count - 1)
    wins, losses = wins + own.clip(0), losses + (-own).clip(0)
    centred = null_space(np.ones((1, count)))
    fitted, least = _fit(design @ centred, wins, losses)
    along = design[:, agent] * count / (count - 1)  # raises this agent by 1 and keeps the mean
    others = null_space(np.array([np.ones(count), np.eye(count)[agent]]))
    strengths, across = centred @ fitted, design @ others

    def excess(strength: float) -> float:
        deviance = _fit(across, wins, losses, strength * along, strengths @ others)[1]
        return math.sqrt(max(deviance - least, 0)) - math.sqrt(spread) * Z95

    for reach in (0.5, 3, _FAR):
        if excess(strengths[agent] + side * reach) > 0:
            return brentq(excess, strengths[agent], strengths[agent] + side * reach, xtol=1e-4)
    return side * math.inf


def bradley_terry(count: int, matches: Mapping[tuple[int, int], Sample]) -> list[tuple[float, Interval]]:
    """Elo-scale ratings that average 0, with 95% intervals, from the first agent's shares in each pairing.

    An end is infinite where the games give no bound.
    """
    from scipy.linalg import null_space

    design = np.zeros((len(matches), count))
    for row, (first, second) in enumerate(matches):
        design[row, first], design[row, second] = 1, -1
    wins = np.array([sample.bounded(sample.mean) * sample.count for sample in matches.values()])
    losses = np.array([sample.count for sample in matches.values()]) - wins
    centred, pad = null_space(np.ones((1, count))), 0.25 / (count - 1)  # The pad only keeps a clean sweep finite.
    strengths = centred @ _fit(design @ centred, wins + pad, losses + pad)[0]

    # Ties, and taking luck out, make results less noisy than the model's coin flips: by the sandwich's ratio.
    games, _, variances = np.array([sample.padded() for sample in matches.values()]).T
    expected = (1 + np.tanh(design @ strengths / 2)) / 2
    weights = np.square(np.linalg.pinv(design.T * (games * expected * (1 - expected)) @ design, 1e-12) @ design.T)
    padded = (expected * (wins + losses) + Z95**2 / 2) / games  # as the variances are
    spreads = weights @ (games * variances) / (weights @ (games * padded * (1 - padded)))

    rated = []
    for agent, strength in enumerate(strengths.tolist()):
        low, high = (_bound(design, agent, side, wins, losses, float(spreads[agent])) for side in (-1, 1))
        interval = min(low, strength) * _ELO_PER_LOGIT, max(high, strength) * _ELO_PER_LOGIT
        rated.append((strength * _ELO_PER_LOGIT, interval))
    return rated

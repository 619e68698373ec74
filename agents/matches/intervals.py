"""The mean of one number a game, and its 95% confidence interval."""

import dataclasses
import math
from statistics import NormalDist

import numpy as np

from twod_env.core import Doubles

Z95 = NormalDist().inv_cdf(0.975)
Interval = tuple[float, float]
SHARES: Interval = (0.0, 1.0)
_FEW = 9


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

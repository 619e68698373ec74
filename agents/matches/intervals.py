"""The mean of a number that each game gives, such as a win share, and the 95% confidence interval of that mean."""

import dataclasses
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from twod_env.core import Doubles

Z95 = NormalDist().inv_cdf(0.975)
Interval = tuple[float, float]
SHARES: Interval = (0.0, 1.0)  # the range of a win share
_FEWEST_FOR_NORMAL = 10  # With fewer games, the normal approximation covers the truth too rarely.


class Moments(NamedTuple):
    games: float
    mean: float
    variance: float


@dataclasses.dataclass
class Sample:
    """Running sums of one number for each game, which are enough for its mean and interval.

    Intervals are clipped to `low` and `high`, whose defaults suit a win share. Any other number needs its own range.

    Attributes:
        low: The least that the true mean can be. A single game's number may be less, as a luck-adjusted share can.
        high: The most that the true mean can be.
        count: How many games were added.
        total: The sum of their numbers.
        squares: The sum of the squares of their numbers.
    """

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

    def bounded(self, value: float) -> float:
        """The value, clipped to the range from `low` to `high`."""
        return min(max(value, self.low), self.high)

    def padded(self) -> Moments:
        """The sample's moments with z^2 / 2 imagined games at each extreme, after Agresti and Coull.

        The variance is the sample's own, so ties narrow an interval. The imagined games keep it above zero.
        """
        imagined = Z95**2 / 2
        count = self.count + 2 * imagined
        mean = (self.total + imagined * (self.low + self.high)) / count
        mean_square = (self.squares + imagined * (self.low**2 + self.high**2)) / count
        return Moments(count, mean, mean_square - mean**2)

    def interval(self) -> Interval:
        """The interval of the mean. For only a few games it is widened to that of Clopper and Pearson."""
        count, mean, variance = self.padded()
        half_width = Z95 * math.sqrt(variance / count)
        low = self.bounded(mean - half_width)
        high = self.bounded(mean + half_width)
        if self.count >= _FEWEST_FOR_NORMAL:
            return low, high
        exact_low, exact_high = self._clopper_pearson()
        return min(low, exact_low), max(high, exact_high)

    def margin(self) -> float:
        """The margin of error of the mean by the normal approximation, for a number without a range, as a score is."""
        if self.count == 1:  # A lone game shows no spread, so the mean is as unsure as it is large.
            return abs(self.total)
        variance = max(self.squares - self.total * self.mean, 0) / (self.count - 1)
        return Z95 * math.sqrt(variance / self.count)

    def skewed_interval(self) -> Interval:
        """The interval of a mean of costs, which are mostly near 0 and now and then large.

        Both ends come from a gamma distribution with the sum's mean and variance, after Fay and Feuer. The upper
        end allows for one more game that cost `high`, since rare blunders may not have shown yet.
        """
        # This is the variance of the sum. A lone game shows no spread around its mean, so it is taken around 0.
        variance = self.squares
        if self.count > 1:
            # With few games the spread is itself unsure, so one more game is taken to have cost nothing.
            variance -= self.total**2 / (self.count + 1)
        variance = max(variance, 1e-300)
        low = _gamma_quantile(0.025, self.total, variance) / self.count
        high = _gamma_quantile(0.975, self.total + self.high, variance + self.high**2) / self.count
        if self.mean <= self.high:  # Only a judge whose values contradict each other finds more than that.
            high = min(high, self.high)
        return low, high

    def _clopper_pearson(self) -> Interval:
        """The exact binomial interval, as if every game had ended at `low` or at `high`."""
        from scipy.special import betaincinv

        width = self.high - self.low
        wins = (self.bounded(self.mean) - self.low) / width * self.count
        losses = self.count - wins
        least = betaincinv(wins, losses + 1, 0.025) if wins > 0 else 0
        most = betaincinv(wins + 1, losses, 0.975) if losses > 0 else 1
        return float(self.low + width * least), float(self.low + width * most)


def _gamma_quantile(level: float, mean: float, variance: float) -> float:
    """The quantile of the gamma distribution with this mean and variance."""
    from scipy.special import gammaincinv

    if mean == 0:
        return 0.0
    shape = mean**2 / variance
    return float(gammaincinv(shape, level)) * variance / mean

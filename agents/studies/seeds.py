"""Means across the training seeds of a method, and the differences between methods. No games are played here.

Each seed is one sample. docs/intervals.md explains the intervals.
"""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..matches.intervals import SHARES, Z95, Interval
from ..output.digits import earned_text, margin_of
from ..output.result_data import NOT_STORED

_UNBOUNDED: Interval = (-math.inf, math.inf)


class Measurement(NamedTuple):
    """One seed's figure. `ci95` allows for the luck of its games, and is None if the figure is exact."""

    value: float
    ci95: Interval | None = None

    @property
    def standard_error(self) -> float:
        """The standard error that the longer side of the interval stands for."""
        if not self.ci95:
            return 0.0
        return margin_of(self.value, self.ci95) / Z95


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A mean across training seeds, or the difference between two such means.

    Attributes:
        standard_error: The standard error by the spread of the seeds. For one seed it is `dice_error`.
        degrees_of_freedom: The degrees of freedom of `standard_error`. They are infinite for one seed.
        dice_error: The standard error by the luck of the games alone. A few seeds can spread less than this by chance,
            so no interval is narrower than it says.
        possible: The range that the true mean must lie in.
        lone_interval: If the estimate is one seed's figure from games, the interval of those games.
    """

    mean: float
    standard_error: float
    degrees_of_freedom: float = math.inf
    dice_error: float = 0.0
    possible: Interval = _UNBOUNDED
    lone_interval: Interval | None = None

    @classmethod
    def across(cls, seeds: Sequence[Measurement], possible: Interval = _UNBOUNDED) -> "Estimate":
        """The mean of these seeds' figures."""
        count = len(seeds)
        values = [seed.value for seed in seeds]
        dice_error = math.hypot(*(seed.standard_error for seed in seeds if seed.ci95)) / count
        if count == 1:
            return cls(values[0], dice_error, dice_error=dice_error, possible=possible, lone_interval=seeds[0].ci95)
        mean = float(np.mean(values))
        standard_error = float(np.std(values, ddof=1)) / math.sqrt(count)
        return cls(mean, standard_error, degrees_of_freedom=count - 1, dice_error=dice_error, possible=possible)

    @property
    def has_spread(self) -> bool:
        """Whether the spread of several seeds went into the estimate."""
        return self.degrees_of_freedom < math.inf

    def interval(self) -> Interval:
        """Student's 95% interval, or the interval of the games' luck if that is wider. It ends at what is possible.

        A lone seed has the very interval that its games have in any other table.
        """
        from scipy.special import stdtrit

        if self.lone_interval is not None:
            low, high = self.lone_interval
            return low, high
        quantile = float(stdtrit(self.degrees_of_freedom, 0.975)) if self.has_spread else Z95
        half_width = max(self.standard_error * quantile, Z95 * self.dice_error)
        # Noise can put the mean itself outside the possible range, and the interval must still hold the mean.
        lowest = min(self.possible[0], self.mean)
        highest = max(self.possible[1], self.mean)
        return max(self.mean - half_width, lowest), min(self.mean + half_width, highest)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference between two independent estimates, with the degrees of freedom of Welch and Satterthwaite."""
        standard_error = math.hypot(self.standard_error, other.standard_error)
        inverse_freedom = 0.0
        if standard_error > 0:
            inverse_freedom = sum(
                (estimate.standard_error / standard_error) ** 4 / estimate.degrees_of_freedom
                for estimate in (self, other)
            )
        return Estimate(
            mean=self.mean - other.mean,
            standard_error=standard_error,
            degrees_of_freedom=1 / inverse_freedom if inverse_freedom else math.inf,
            dice_error=math.hypot(self.dice_error, other.dice_error),
            possible=(self.possible[0] - other.possible[1], self.possible[1] - other.possible[0]),
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class GroupResult:
    """A label's mean across its training seeds.

    Attributes:
        label: The group's name.
        measure: What was measured, such as the share against one opponent, or the gap.
        mean: The mean of the seeds' figures, in win share.
        ci95: The interval of `mean` across the seeds. With one seed it allows for the luck of the games alone.
        by_seed: Each agent's own figure, by the agent's name.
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
        second: The other label.
        measure: What was measured, or the benchmark's task.
        difference: The first label's mean less the second's, in win share.
        ci95: Welch's interval of `difference`. None if each label has only one seed, since that says nothing about
            how much the seeds of a method differ.
        dice_margin: The margin of error of `difference` by the luck of the games alone.
    """

    first: str
    second: str
    measure: str
    difference: float
    ci95: Interval | None
    dice_margin: float = dataclasses.field(default=0.0, repr=False, compare=False, metadata=NOT_STORED)

    def difference_text(self) -> str:
        """The difference for a table. Without an interval beside it, it has only the digits that its games earned."""
        if self.ci95 is None:
            return earned_text(self.difference, self.dice_margin, most_decimals=4, sign="+")
        return f"{self.difference:+.4f}"


class SeedTally:
    """Collects the figures of each seed, and gives their means and the differences between labels.

    Attributes:
        seeds: For each (label, measure), the seeds' figures by the seeds' names.
        estimates: For each (label, measure), the mean across the seeds that were added so far.
    """

    def __init__(self) -> None:
        self.seeds: dict[tuple[str, str], dict[str, Measurement]] = {}
        self.estimates: dict[tuple[str, str], Estimate] = {}

    def add(self, label: str, measure: str, seed: str, measurement: Measurement, possible: Interval = SHARES) -> None:
        """Add one seed's figure. `possible` is the range that the true mean of this measure must lie in."""
        seeds = self.seeds.setdefault((label, measure), {})
        seeds[seed] = measurement
        self.estimates[label, measure] = Estimate.across(list(seeds.values()), possible)

    def result(self, label: str, measure: str) -> GroupResult:
        """The label's mean of this measure, with its interval and each seed's figure."""
        estimate = self.estimates[label, measure]
        by_seed = {seed: measurement.value for seed, measurement in self.seeds[label, measure].items()}
        return GroupResult(label=label, measure=measure, mean=estimate.mean, ci95=estimate.interval(), by_seed=by_seed)

    def results(self) -> list[GroupResult]:
        """The `result` of every label in each of its measures."""
        return [self.result(label, measure) for label, measure in self.seeds]

    def differences(self) -> tuple[Difference, ...]:
        """The difference between every two labels, in each measure that both have."""
        labels = dict.fromkeys(label for label, _ in self.estimates)
        measures = dict.fromkeys(measure for _, measure in self.estimates)
        differences = []
        for first, second in itertools.combinations(labels, 2):
            for measure in measures:
                if (first, measure) in self.estimates and (second, measure) in self.estimates:
                    differences.append(self._difference(first, second, measure))
        return tuple(differences)

    def _difference(self, first: str, second: str, measure: str) -> Difference:
        of_first = self.estimates[first, measure]
        of_second = self.estimates[second, measure]
        estimate = of_first - of_second
        ci95 = estimate.interval() if of_first.has_spread or of_second.has_spread else None
        return Difference(
            first=first,
            second=second,
            measure=measure,
            difference=estimate.mean,
            ci95=ci95,
            dice_margin=Z95 * estimate.dice_error,
        )


def mean_curve(curves: Sequence[Mapping[int, Measurement]], possible: Interval) -> dict[int, Estimate]:
    """The mean of several seeds' learning curves, each of which maps a number of steps to a figure.

    The mean has a point wherever any seed has one, within the range of steps that all seeds span. A seed that has no
    point there is interpolated linearly.
    """
    if not all(curves):
        return {}
    first_steps = max(min(curve) for curve in curves)
    last_steps = min(max(curve) for curve in curves)
    all_steps = sorted({steps for curve in curves for steps in curve})
    shared_steps = [steps for steps in all_steps if first_steps <= steps <= last_steps]
    resampled = [_interpolated(curve, shared_steps) for curve in curves]
    return {steps: Estimate.across([curve[steps] for curve in resampled], possible) for steps in shared_steps}


def _interpolated(curve: Mapping[int, Measurement], wanted_steps: Sequence[int]) -> dict[int, Measurement]:
    """The curve at these numbers of steps. The value and both ends of the interval are each interpolated."""
    known_steps = sorted(curve)
    points = [curve[steps] for steps in known_steps]
    intervals = [point.ci95 or (point.value, point.value) for point in points]

    def interpolate(known: list[float]) -> list[float]:
        return np.interp(wanted_steps, known_steps, known).tolist()

    values = interpolate([point.value for point in points])
    lows = interpolate([low for low, _ in intervals])
    highs = interpolate([high for _, high in intervals])
    return {
        steps: Measurement(value, (low, high))
        for steps, value, low, high in zip(wanted_steps, values, lows, highs, strict=True)
    }

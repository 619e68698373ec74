"""Means across the training seeds of a label, and the differences between labels."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping

from .intervals import SHARES, Estimate, Interval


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
        ci95: Its interval, after Welch.
    """

    first: str
    second: str
    measure: str
    difference: float
    ci95: Interval


def differences(estimates: Mapping[tuple[str, str], Estimate]) -> Iterator[Difference]:
    """For every two labels that have a measure in common, from estimates by (label, measure)."""
    labels, measures = (dict.fromkeys(key[part] for key in estimates) for part in range(2))
    for (first, second), measure in itertools.product(itertools.combinations(labels, 2), measures):
        if (first, measure) in estimates and (second, measure) in estimates:
            between = estimates[first, measure] - estimates[second, measure]
            yield Difference(
                first=first, second=second, measure=measure, difference=between.mean, ci95=between.interval()
            )


class GroupTally:
    """Collects what is measured of each member of the labelled groups."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], dict[str, tuple[float, Interval | None]]] = {}
        self._possible: dict[str, Interval] = {}

    def add(
        self, label: str, measure: str, agent: str, value: float, interval: Interval | None, possible: Interval = SHARES
    ) -> None:
        self._possible[measure] = possible
        self._found.setdefault((label, measure), {})[agent] = value, interval

    def results(self) -> tuple[tuple[GroupResult, ...], tuple[Difference, ...]]:
        results, estimates = [], {}
        for (label, measure), members in self._found.items():
            by_seed = {agent: value for agent, (value, _) in members.items()}
            intervals = [interval for _, interval in members.values()]
            estimates[label, measure] = own = Estimate.across([*by_seed.values()], intervals, self._possible[measure])
            results.append(
                GroupResult(label=label, measure=measure, mean=own.mean, ci95=own.interval(), by_seed=by_seed)
            )
        return tuple(results), tuple(differences(estimates))

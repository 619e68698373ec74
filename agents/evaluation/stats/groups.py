"""Means across the training seeds of a label, and the differences between labels."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence

from ...output.tables import ResultTable, span
from .intervals import Estimate, Interval


@dataclasses.dataclass(frozen=True, kw_only=True)
class GroupResult:
    """With one seed, `ci95` allows for the luck of its games alone."""

    label: str
    measure: str
    mean: float
    ci95: Interval
    by_seed: dict[str, float]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Difference:
    """The first label's mean less the second's."""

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

    def add(self, label: str, measure: str, agent: str, value: float, interval: Interval | None) -> None:
        self._found.setdefault((label, measure), {})[agent] = value, interval

    def results(self) -> tuple[tuple[GroupResult, ...], tuple[Difference, ...]]:
        results, estimates = [], {}
        for (label, measure), members in self._found.items():
            by_seed = {agent: value for agent, (value, _) in members.items()}
            estimates[label, measure] = own = Estimate.across([*by_seed.values()], next(iter(members.values()))[1])
            results.append(
                GroupResult(label=label, measure=measure, mean=own.mean, ci95=own.interval(), by_seed=by_seed)
            )
        return tuple(results), tuple(differences(estimates))


def group_tables(results: Sequence[GroupResult], between: Sequence[Difference]) -> list[ResultTable]:
    means = [(r.label, r.measure, f"{r.mean:.4f}", span(r.ci95), str(len(r.by_seed))) for r in results]
    gains = [(d.first, d.second, d.measure, f"{d.difference:+.4f}", span(d.ci95, "+.4f")) for d in between]
    title = "Means across seeds. With one seed, the interval is that of its games"
    tables = [
        ResultTable(title, ("label", "measure", "mean", "95% interval", "seeds"), means, 2),
        ResultTable(
            "The first's mean less the second's", ("first", "second", "measure", "difference", "95% interval"), gains, 3
        ),
    ]
    return [table for table in tables if table.rows]

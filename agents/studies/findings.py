"""Everything that one study found.

A new kind of result needs a field of `Findings`, a line in `to_dict` and in `_tables`, and its name in `parts`.
`StudyRunner` collects it in an attribute of the same name, and passes that on in `findings`. Its table goes into
`tables.py`, and its key into `ResultsRecord`, which is the format of the JSON file.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any

from ..analysis.results import ExactResult, Exploited, Grade
from ..matches.results import MatchResult, Result
from ..output.result_data import result_as_json
from ..output.tables import ResultTable
from ..storage.records import ResultsRecord
from .payoffs import Payoffs
from .results import Comparison, Tournament
from .seeds import Difference, GroupResult
from .tables import (
    comparison_table,
    difference_table,
    exact_table,
    exploited_table,
    grade_table,
    group_table,
    match_table,
)

_STATED_ONCE = ("rules", "versions", "seed")  # These stand at the top of the file, and not in each entry.


@dataclasses.dataclass(frozen=True, kw_only=True)
class Findings(Result):
    """All that a `Study` found. What was not asked for is empty.

    Attributes:
        seed: The seed of the dice.
        results: A `MatchResult` for each match, or for each agent of a line-up.
        comparisons: With `kind="compare"`, a `Comparison` for each opponent.
        tournament: With `kind="tournament"` and two players, the `Tournament`.
        payoffs: With `kind="payoffs"`, or in a tournament of more than two players, the `Payoffs`.
        exact: With `exact`, an `ExactResult` for each agent.
        exploited: With `exploit`, an `Exploited` for each agent.
        grades: With `grade`, a `Grade` for each agent.
        groups: With labels, each label's means across its seeds.
        differences: With labels, the differences between those means.
    """

    seed: int
    results: tuple[MatchResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    tournament: Tournament | None = None
    payoffs: Payoffs | None = None
    exact: tuple[ExactResult, ...] = ()
    exploited: tuple[Exploited, ...] = ()
    grades: tuple[Grade, ...] = ()
    groups: tuple[GroupResult, ...] = ()
    differences: tuple[Difference, ...] = ()

    parts = ("results", "comparisons", "ratings", "exact", "exploited", "grades", "groups", "differences")

    def to_dict(self) -> dict[str, Any]:
        """The content of the file that `evaluate.py --json` writes."""
        record = ResultsRecord(
            rules=self.rules.to_dict(),
            seed=self.seed,
            versions=self.versions,
            results=_entries(self.results),
            comparisons=[_comparison_entry(comparison) for comparison in self.comparisons],
            ratings=_rating_entries(self.tournament),
            payoffs=_payoff_entry(self.payoffs),
            exact=_entries(self.exact),
            exploited=_entries(self.exploited),
            grades=_entries(self.grades),
            groups=result_as_json(self.groups),
            differences=result_as_json(self.differences),
            notes=list(self.notes),
        )
        return record.to_dict()

    def _tables(self) -> list[ResultTable]:
        tables = []
        if self.payoffs:  # Its table has all the matches, in fewer rows.
            tables += self.payoffs.tables()
        elif self.results:
            tables.append(match_table(self.results))
        if self.comparisons:
            tables.append(comparison_table(self.comparisons, self.results))
        if self.tournament:
            tables += self.tournament.tables()
        if self.exact:
            tables.append(exact_table(self.exact))
        if self.exploited:
            tables.append(exploited_table(self.exploited))
        if self.grades:
            tables.append(grade_table(self.grades))
        if self.groups:
            tables.append(group_table(self.groups, self.results))
        if self.differences:
            tables.append(difference_table(self.differences, self.results))
        return tables


def _entries(results: Iterable[Result]) -> list[dict[str, Any]]:
    entries = []
    for result in results:
        entries.append({key: value for key, value in result.to_dict().items() if key not in _STATED_ONCE})
    return entries


def _comparison_entry(comparison: Comparison) -> dict[str, Any]:
    """A comparison with only the names of its two matches, since the matches themselves are among the `results`."""
    figures = {key: value for key, value in comparison.to_dict().items() if key.endswith(("difference", "ci95"))}
    return {
        "first": comparison.first.agent,
        "second": comparison.second.agent,
        "opponent": comparison.first.opponent,
        "games": comparison.first.games,
        **figures,
    }


def _rating_entries(tournament: Tournament | None) -> list[dict[str, Any]]:
    return [] if tournament is None else tournament.to_dict()["ratings"]


def _payoff_entry(payoffs: Payoffs | None) -> dict[str, Any]:
    if payoffs is None:
        return {}
    data = payoffs.to_dict()
    return {key: data[key] for key in ("agents", "tensors", "intervals")}

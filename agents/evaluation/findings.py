"""Everything that one evaluation found, as data and as tables."""

import dataclasses
from typing import Any

from ..output.tables import ResultTable, span
from .results import Comparison, ExactResult, MatchResult, Result, Tournament

RESULTS_VERSION = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Findings(Result):
    seed: int
    results: tuple[MatchResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    tournament: Tournament | None = None
    exact: tuple[ExactResult, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The content of `evaluate.py --json`."""

        def entries(results: Any) -> list[dict[str, Any]]:
            shared = ("rules", "versions", "seed")
            return [{k: v for k, v in result.to_dict().items() if k not in shared} for result in results]

        comparisons = [
            {"first": c.first.agent, "second": c.second.agent, "opponent": c.first.opponent}
            | {"games": c.first.games, "difference": c.difference, "ci95": list(c.ci95)}
            for c in self.comparisons
        ]
        extras = {
            "comparisons": comparisons,
            "ratings": self.tournament.to_dict()["ratings"] if self.tournament else [],
            "exact": entries(self.exact),
        }
        return {
            **{"format": "twod-results", "version": RESULTS_VERSION},
            **{"rules": self.rules.to_dict(), "seed": self.seed, "versions": self.versions},
            "results": entries(self.results),
            **{key: value for key, value in extras.items() if value},
        }

    def tables(self) -> list[ResultTable]:
        tables = [self._matches()]
        if self.comparisons:
            header = ("first", "second", "against", "difference", "95% interval")
            rows = [
                (
                    c.first.agent,
                    c.second.agent,
                    c.first.opponent,
                    f"{c.difference:+.4f}",
                    span(c.ci95, "+.4f"),
                )
                for c in self.comparisons
            ]
            tables.append(ResultTable("The first's win share less the second's, on the same dice", header, rows, 3))
        if self.tournament:
            tables += _tournament_tables(self.tournament)
        if self.exact:
            header_ = ("agent", "best response takes", "truncation error")
            rows_ = [(e.agent, f"{e.best_response_share:.7f}", f"< {e.truncation_error:.0e}") for e in self.exact]
            tables.append(ResultTable("Exact best responses, over both seats (0.5 is perfect play)", header_, rows_))
        return tables

    def _matches(self) -> ResultTable:
        par = self.rules.num_players > 2
        header = ["agent", "against", "win share", "95% interval", *["par"] * par, "wins", "ties", "losses"]
        rows = [
            [
                *(r.agent, r.opponent, f"{r.win_share:.4f}", span(r.ci95), *[f"{r.par:.3f}"] * par),
                *(f"{r.wins:,}", f"{r.ties:,}", f"{r.losses:,}", f"{r.mean_score:,.1f}"),
            ]
            for r in self.results
        ]
        sampling = "; policies sample" * any(result.sampled for result in self.results)
        title = f"{self.rules}; {self.results[0].games:,} games a row, seed {self.seed}{sampling}"
        return ResultTable(title, [*header, "mean score"], rows, 2)


def _tournament_tables(tournament: Tournament) -> list[ResultTable]:
    names = [rating.agent for rating in tournament.ratings]
    cross = [
        [one, *("-" if one == other else f"{tournament.share(one, other):.3f}" for other in names)] for one in names
    ]
    ratings = [(r.agent, f"{r.elo:+.0f}", span(r.ci95, "+.0f")) for r in tournament.ratings]
    return [
        ResultTable("Cross table: the row's win share against the column", ["agent", *names], cross),
        ResultTable(
            "Bradley-Terry ratings on the Elo scale, with a mean of 0",
            ("agent", "rating", "95% interval"),
            ratings,
        ),
    ]

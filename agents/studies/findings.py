"""Everything that one evaluation found, as data and as tables."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from ..analysis.results import WINDOWS, ExactResult, Exploited, Grade
from ..matches.results import MatchResult, Result, adjusted_cells, adjusted_header, sampling
from ..output.tables import ResultTable, span, without_infinities
from ..storage.records import ResultsRecord
from .payoffs import Payoffs
from .results import Comparison, Tournament
from .seeds import LONE_SEEDS, Difference, GroupResult


@dataclasses.dataclass(frozen=True, kw_only=True)
class Findings(Result):
    """All that a `Study` found. What was not asked for is empty.

    Attributes:
        seed: Of the dice.
        results: A `MatchResult` for each match, or for each agent of a line-up.
        comparisons: With `kind="compare"`.
        tournament: With `kind="tournament"`, for two players.
        payoffs: With `kind="payoffs"`, or in a tournament of more than two players.
        exact: With `exact`, an `ExactResult` for each agent.
        exploited: With `exploit`, an `Exploited` for each agent.
        grades: With `grade`, a `Grade` for each agent.
        groups: With labels, each one's mean across its seeds.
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
        """The content of `evaluate.py --json`."""

        def entries(results: Any) -> list[dict[str, Any]]:
            shared = ("rules", "versions", "seed")
            return [{k: v for k, v in result.to_dict().items() if k not in shared} for result in results]

        comparisons = [
            {"first": c.first.agent, "second": c.second.agent, "opponent": c.first.opponent}
            | {"games": c.first.games}
            | {key: value for key, value in c.to_dict().items() if key.endswith(("difference", "ci95"))}
            for c in self.comparisons
        ]
        payoffs = self.payoffs.to_dict() if self.payoffs else {}
        return ResultsRecord(
            rules=self.rules.to_dict(),
            seed=self.seed,
            versions=self.versions,
            results=entries(self.results),
            comparisons=comparisons,
            ratings=self.tournament.to_dict()["ratings"] if self.tournament else [],
            payoffs={key: payoffs[key] for key in ("agents", "tensors", "intervals") if payoffs},
            exact=entries(self.exact),
            exploited=entries(self.exploited),
            grades=entries(self.grades),
            groups=without_infinities([*map(vars, self.groups)]),
            differences=without_infinities([*map(vars, self.differences)]),
            notes=list(self.notes),
        ).to_dict()

    def _tables(self) -> list[ResultTable]:
        tables, how = [self._matches()] if self.results else [], sampling(self.results)
        if self.payoffs:
            tables = self.payoffs.tables()
        if self.comparisons:
            header = ("first", "second", "against", "difference", "95% interval", *adjusted_header(self.results))
            rows = [
                (
                    c.first.agent,
                    c.second.agent,
                    c.first.opponent,
                    f"{c.difference:+.4f}",
                    span(c.ci95, "+.4f"),
                    *adjusted_cells(c.adjusted_difference, c.adjusted_ci95, "+.4f"),
                )
                for c in self.comparisons
            ]
            title = f"The first's win share less the second's, on the same dice{how}"
            tables.append(ResultTable(title, header, rows, 3))
        if self.tournament:
            tables += self.tournament.tables()
        if self.exact:
            tables.append(_exact_table(self.exact))
        if self.exploited:
            tables.append(_exploited_table(self.exploited))
        if self.grades:
            tables.append(_grade_table(self.grades))
        return tables + _group_tables(self.groups, self.differences, how)

    def _matches(self) -> ResultTable:
        shows_par = self.rules.num_players > 2
        counts = [(r.illegal_answers, r.opponent_illegal_answers) for r in self.results]
        sides = [side for side in range(2) if any(pair[side] is not None for pair in counts)]
        header = [
            "agent",
            "against",
            "win share",
            "95% interval",
            *adjusted_header(self.results),
            *(["par"] if shows_par else []),
            "wins",
            "ties",
            "losses",
        ]
        rows = [
            [
                *(r.agent, r.opponent, f"{r.win_share:.4f}", span(r.ci95)),
                *adjusted_cells(r.adjusted_share, r.adjusted_ci95),
                *([f"{r.par:.3f}"] if shows_par else []),
                *(f"{r.wins:,}", f"{r.ties:,}", f"{r.losses:,}", f"{r.mean_score:,.1f}"),
                *(f"{pair[side] or 0:,}" for side in sides),
            ]
            for r, pair in zip(self.results, counts, strict=True)
        ]
        title = f"{self.rules}; {self.results[0].games:,} games a row, seed {self.seed}{sampling(self.results)}"
        if judge := self.results[0].judge:
            title += f"; luck by {judge}"
        return ResultTable(
            title, [*header, "mean score", *(("bad answers", "the opponent's")[side] for side in sides)], rows, 2
        )


def _exact_table(exact: Sequence[ExactResult]) -> ResultTable:
    shares = {(each.agent, each.sampled): f"{each.best_response_share:.7f}" for each in exact}
    ways = sorted({each.sampled for each in exact})
    errors = {each.agent: f"< {each.truncation_error:.0e}" for each in exact}
    takes = ["best response takes, if it samples" if sampled else "best response takes" for sampled in ways]
    rows = [(name, *(shares.get((name, way), "-") for way in ways), error) for name, error in errors.items()]
    title = "Exact best responses, over both seats (0.5 is perfect play)"
    if any(ways):
        title += "; a policy is greedy unless it samples"
    return ResultTable(title, ("agent", *takes, "truncation error"), rows)


def _exploited_table(exploited: Sequence[Exploited]) -> ResultTable:
    rows = [(each.agent, f"{each.gain:+.4f}", span(each.ci95, "+.4f")) for each in exploited]
    title = "A lower bound on exploitability: the share beyond par that one local best response takes among copies"
    title += f"; {exploited[0].games:,} games a row, luck-adjusted and judged by {exploited[0].judge}"
    return ResultTable(title + sampling(exploited), ("agent", "gain", "95% interval"), rows)


def _grade_table(grades: Sequence[Grade]) -> ResultTable:
    header = ("agent", "gap", "95% interval", *(window.replace("_", " ") for window in WINDOWS), "most of it by")
    rows = [
        (
            *(each.agent, f"{each.gap:.4f}", span(each.ci95), *(f"{cost:.4f}" for cost in each.by_window.values())),
            max(each.by_action, key=each.by_action.__getitem__) if each.gap else "-",
        )
        for each in grades
    ]
    title = f"Win share given away in a game against the judge {grades[0].judge}; {grades[0].games:,} games a row"
    return ResultTable(title + sampling(grades), header, rows)


def _group_tables(results: Sequence[GroupResult], between: Sequence[Difference], how: str) -> list[ResultTable]:
    means = [(r.label, r.measure, f"{r.mean:.4f}", span(r.ci95), str(len(r.by_seed))) for r in results]
    gains = [(d.first, d.second, d.measure, f"{d.difference:+.4f}", span(d.ci95, "+.4f")) for d in between]
    of_means = f"Means across seeds. With one seed, the interval is that of its games{how}"
    of_gains = f"The first's mean less the second's. {LONE_SEEDS}{how}"
    return [
        ResultTable(of_means, ("label", "measure", "mean", "95% interval", "seeds"), means, 2),
        ResultTable(of_gains, ("first", "second", "measure", "difference", "95% interval"), gains, 3),
    ]

"""What evaluations return. Every result records the rules, seed and versions that made it."""

import dataclasses

from ..matches.intervals import Interval
from ..matches.results import MatchResult, Result, adjusted_cells, adjusted_header, best_estimate, sampling, share_name
from ..output.tables import ResultTable, span


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """Two candidates against one opponent, on the same dice.

    Attributes:
        first: The first candidate's match.
        second: The second's.
        difference: The first's win share less the second's.
        ci95: Its interval, from the differences game by game.
        seed: Of the dice.
        adjusted_difference: With `luck_adjusted`, the same less the luck of the dice.
        adjusted_ci95: Its interval.
    """

    first: MatchResult
    second: MatchResult
    difference: float
    ci95: Interval
    seed: int
    adjusted_difference: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rating:
    """An agent's Bradley-Terry rating in a tournament.

    Attributes:
        agent: Its name.
        elo: On the Elo scale, with a mean of 0 over the agents.
        ci95: From the profile likelihood, scaled for ties, with one imagined game in each end's direction. An end is
            infinite (null in JSON) where the games give no bound. It covers the noise of the games alone.
        adjusted_elo: With `luck_adjusted`, the rating from luck-adjusted shares.
        adjusted_ci95: Its interval.
    """

    agent: str
    elo: float
    ci95: Interval
    adjusted_elo: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament(Result):
    """A round robin.

    Attributes:
        matches: Each pairing, from both sides.
        ratings: From best to worst.
        seed: Of the dice. Each pairing has its own.
    """

    matches: tuple[MatchResult, ...]
    ratings: tuple[Rating, ...]
    seed: int

    parts = ("ratings", "matches")

    def _tables(self) -> list[ResultTable]:
        names = [rating.agent for rating in self.ratings]
        shares = {(match.agent, match.opponent): f"{best_estimate(match)[0]:.3f}" for match in self.matches}
        cross = [[one, *(shares.get((one, other), "-") for other in names)] for one in names]
        ratings = [
            (r.agent, f"{r.elo:+.0f}", span(r.ci95, "+.0f"), *adjusted_cells(r.adjusted_elo, r.adjusted_ci95, "+.0f"))
            for r in self.ratings
        ]
        header = ("agent", "rating", "95% interval", *adjusted_header(self.matches))
        how = sampling(self.matches)
        title = f"Cross table: the row's {share_name(self.matches)} against the column{how}"
        return [
            ResultTable(title, ["agent", *names], cross),
            ResultTable(f"Bradley-Terry ratings on the Elo scale, with a mean of 0{how}", header, ratings),
        ]

    def share(self, agent: str, opponent: str) -> float:
        """The plain win share of `agent` against `opponent`. Raises KeyError for a name that did not play."""
        return {(match.agent, match.opponent): match.win_share for match in self.matches}[agent, opponent]

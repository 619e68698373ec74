"""The results of a comparison and of a tournament."""

import dataclasses

from ..matches.intervals import Interval
from ..matches.results import MatchResult, Result
from ..output.tables import ResultTable
from .ratings import Rating
from .round_robin_tables import cross_table, rating_table


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison(Result):
    """Two candidates against one opponent, on the same dice.

    Attributes:
        first: The first candidate's match.
        second: The second candidate's match.
        difference: The first candidate's win share less the second's.
        ci95: The interval of `difference`, from the differences game by game.
        seed: The seed of the dice.
        adjusted_difference: With `luck_adjusted`, the difference less the luck of the dice.
        adjusted_ci95: The interval of `adjusted_difference`.
    """

    first: MatchResult
    second: MatchResult
    difference: float
    ci95: Interval
    seed: int
    adjusted_difference: float | None = None
    adjusted_ci95: Interval | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class Tournament(Result):
    """A round robin of a two-player game.

    Attributes:
        matches: Two results for each pairing, one from each agent's side.
        ratings: Each agent's rating, from best to worst.
        seed: The seed of the dice. Each pairing gets other games of that seed.
    """

    matches: tuple[MatchResult, ...]
    ratings: tuple[Rating, ...]
    seed: int

    parts = ("ratings", "matches")

    def share(self, agent: str, opponent: str) -> float:
        """The plain win share of `agent` against `opponent`. Raises KeyError for a name that did not play."""
        shares = {(match.agent, match.opponent): match.win_share for match in self.matches}
        return shares[agent, opponent]

    def _tables(self) -> list[ResultTable]:
        ranking = [rating.agent for rating in self.ratings]
        return [cross_table(self.matches, ranking), rating_table(self.ratings, self.matches)]

"""The public face of the solver: `solve`, and the `Solution` that it gives."""

from twod_env import Game, Positions, Rules
from twod_env.checks import whole_number
from twod_env.core import CAP, MAX_ROUNDS

from .grid import TRUNCATION_ERROR
from .solvable import check_same_game, rules_to_solve
from .strategy import Strategy
from .value_tables import TOP_STAKE, tables_for

MAX_LEAD = MAX_ROUNDS * CAP


def solve(rules: Rules | None = None, *, progress: bool = True) -> "Solution":
    """Solve a game of two players without jokers by backward induction, for any number of rounds and any variant.

    Args:
        rules: By default `Rules(jokers=())`. Raises `InputError` for jokers or more players.
        progress: Show a bar on a terminal, and say first how long a game of more than ten rounds will take.
    """
    solution = Solution(rules_to_solve(rules))
    solution.strategy(0, progress)
    return solution


class Solution:
    """Values under perfect play by both seats, from `solve`.

    Args:
        rules: The rules that were solved.

    Attributes:
        truncation_error: Each value is within this win share of the truth.
    """

    truncation_error = TRUNCATION_ERROR

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._tables = tables_for(rules)

    def start_value(self, lead: int = 0, round: int = 0) -> float:
        """The win share of seat 0 as a round starts.

        Args:
            lead: The points by which seat 0 is ahead.
            round: The round, counted from 0. Raises `InputError` if the game has no such round.
        """
        lead = whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
        round_number = whole_number("the round", round, 0, self.rules.rounds - 1)
        return self.strategy(lead % 2).start_value(round_number, lead)

    def value(self, game: Game, seat: int = 0) -> float:
        """A seat's win share from any position with a stake of up to 200.

        Args:
            game: The position.
            seat: The seat whose win share you want, 0 or 1.

        Raises:
            InputError: The game has other rules, or a higher stake.
        """
        check_same_game("this solution", self.rules, game.rules)
        values = self._tables.values(Positions([game]), TOP_STAKE)
        return float(values[0, whole_number("the seat", seat, 0, 1)])

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """The table behind the values, for even (`parity` 0) or odd leads. `progress` shows a bar while it is made."""
        return self._tables.strategy(parity, progress)

"""The solved game: the value of any position, and the agent `perfect`."""

import functools
from typing import Any

import numpy as np

from twod_env import Game, Games, InputError, Positions, Rules
from twod_env.checks import whole_number
from twod_env.core import BANK, CAP, MAX_ROUNDS, Doubles, Ints
from twod_env.game import checked_rules, states_of

from ..players.bots import SeededAgent
from ..players.capabilities import banking, weigh_actions
from .strategy import Strategy, follow
from .tabulation import TRUNCATION_ERROR, check_solvable
from .values import SHORT_GAME, ValueTables

TOP_STAKE = 200
MAX_LEAD = MAX_ROUNDS * CAP


def solve(rules: Rules | None = None, *, progress: bool = True) -> "Solution":
    """Solve a game of two players without jokers by backward induction, for any number of rounds and any variant.

    Args:
        rules: By default `Rules(jokers=())`. Raises `InputError` for jokers or more players.
        progress: Show a bar on a terminal, and say first how long a game of more than ten rounds will take.
    """
    rules = Rules(jokers=()) if rules is None else checked_rules(rules)
    check_solvable(rules)
    solution = Solution(rules)
    solution.strategy(0, progress)
    return solution


@functools.lru_cache(maxsize=4)
def _tables(rules: Rules) -> ValueTables:
    return ValueTables(rules, spare=TOP_STAKE // 2)


class Solution:
    """Values under perfect play by both seats, from `solve`.

    Args:
        rules: Those that were solved.

    Attributes:
        truncation_error: Each value is within this win share of the truth.
    """

    truncation_error = TRUNCATION_ERROR

    def __init__(self, rules: Rules) -> None:
        self.rules, self._tables = rules, _tables(rules)

    def start_value(self, lead: int = 0, round: int = 0) -> float:
        """The win share of seat 0 as a round starts.

        Args:
            lead: The points by which seat 0 is ahead.
            round: From 0. Raises `InputError` if the game has no such round.
        """
        lead = whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
        return self.strategy(lead % 2).start_value(whole_number("the round", round, 0, self.rules.rounds - 1), lead)

    def value(self, game: Game, seat: int = 0) -> float:
        """A seat's win share from any position with a stake of up to 200.

        Args:
            game: The position.
            seat: 0 or 1.

        Raises:
            InputError: The game has other rules, or a higher stake.
        """
        check_same_game("this solution", self.rules, game.rules)
        return float(self._tables.values(Positions([game]), TOP_STAKE)[0, whole_number("the seat", seat, 0, 1)])

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """The table behind the values, for even (`parity` 0) or odd leads. `progress` shows a bar while it is made."""
        return self._tables.strategy(parity, progress)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self.rules,)  # Solving again is quicker than sending the tables.


class Perfect(SeededAgent):
    """Exact play, which mixes under sealed exits. Of equally good moves it takes the one with more expected points."""

    name = "perfect"
    rules: Rules
    block_size = 16_384

    def __init__(self, rules: Rules | None, progress: bool = True) -> None:
        self.rules = solve(rules, progress=progress).rules
        self._tables, self.is_random = _tables(self.rules), self.rules.sealed_exits
        self.judges_by_round = self.rules.rounds > SHORT_GAME
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def decide(self, games: Games) -> Ints:
        return self._draw_answers(games, self._bank_chances(games))

    def probabilities(self, games: Games) -> Doubles:
        return banking(self._bank_chances(self._suitable(games, Games)), self.rules)

    def _bank_chances(self, games: Games) -> Doubles:
        actions = follow(self._tables.strategy(0), games, TOP_STAKE)
        scores = states_of(games)["scores"]
        if (odd := (scores[:, 0] ^ scores[:, 1]) & 1).any():
            actions = np.where(odd, follow(self._tables.strategy(1), games, TOP_STAKE), actions)
        if not self.is_random:
            return (actions == BANK) * 1.0
        mixes = self._tables.mixes(games, self._table_end)
        return np.where(np.isnan(mixes), actions == BANK, mixes)

    @property
    def _table_end(self) -> int:
        return 2 * self._tables.strategy(0).grid.stakes

    def values(self, positions: Positions) -> Doubles:
        """As far as the table goes, since a long evaluation does now and then meet a stake above TOP_STAKE."""
        return self._tables.values(self._suitable(positions, Positions), self._table_end)

    def action_values(self, games: Games) -> Doubles:
        return weigh_actions(self.values, self._suitable(games, Games))[0]

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if name != "_tables"}
        return Perfect, (self.rules, False), state


def check_same_game(name: str, solved: Rules, played: Rules) -> None:
    check_solvable(played)
    if any(getattr(solved, rule) != getattr(played, rule) for rule in ("rounds", "keep_dice_on_even", "sealed_exits")):
        raise InputError(f"{name} is for {solved}, but this game has {played}")

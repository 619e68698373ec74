"""The solved game: the value of any position, and the agent `perfect`."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import Game, Games, Rules
from twod_env.agent import Agent
from twod_env.checks import whole_number
from twod_env.rules import CAP, MAX_ROUNDS, checked_rules

from .grid import TRUNCATION_ERROR, Grid, check_solvable, situation_of
from .induction import Strategy, Values, sweep, value_at
from .player import follow

TOP_STAKE = 200
_BAND = 16
MAX_LEAD = MAX_ROUNDS * CAP


def solve(rules: Rules | None = None, *, progress: bool = True) -> "Solution":
    """Solve two-player rules without jokers; by default `Rules(jokers=())`."""
    rules = Rules(jokers=()) if rules is None else checked_rules(rules)
    check_solvable(rules)
    solution = _solution(rules)
    solution.strategy(0, progress)
    return solution


@functools.lru_cache(maxsize=4)
def _solution(rules: Rules) -> "Solution":
    return Solution(rules)


class Solution:
    """Values under perfect play by both seats, each within `truncation_error` of the truth."""

    truncation_error = TRUNCATION_ERROR

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._strategies: dict[int, Strategy] = {}
        self._band = functools.lru_cache(maxsize=5)(self._solve_band)

    def start_value(self, lead: int = 0, round: int = 0) -> float:
        """The win share of seat 0, which is `lead` points ahead as this round (from 0) starts."""
        lead = whole_number("the lead", lead, -MAX_LEAD, MAX_LEAD)
        return self.strategy(lead % 2).start_value(whole_number("the round", round, 0, self.rules.rounds - 1), lead)

    def value(self, game: Game, seat: int = 0) -> float:
        """The seat's win share from any position with a stake of up to 200."""
        check_same_game("this solution", self.rules, game.rules)
        seat = whole_number("the seat", seat, 0, 1)
        if game.is_over:
            return game.win_shares()[seat]
        position = game.snapshot()
        stakes = {stake for stake, is_in in zip(position["stakes"], position["in_round"], strict=True) if is_in}
        stake, lead = max(stakes), position["scores"][0] - position["scores"][1]
        if len(stakes) > 1 or stake % 2 or stake > TOP_STAKE:
            raise ValueError(f"the solver values equal, even stakes of up to {TOP_STAKE}, not {position['stakes']}")
        values, rolls = self._band(lead % 2, position["round"], stake // 2 // _BAND)[stake // 2]
        seen = game._states["odds_seen"][0]
        if game.dice_due:
            row = rolls[int(all(position["in_round"])), position["roller"], seen]
        else:
            row = values[situation_of(game._states[0]), position["to_act"], seen]
        return 1 - value_at(row, lead) if seat else value_at(row, lead)

    def strategy(self, parity: int, progress: bool = False) -> Strategy:
        """Real games have even leads, so the odd ones are solved only when they are asked for."""
        if parity not in self._strategies:
            grid = Grid.covering(self.rules, parity, spare=TOP_STAKE // 2)
            self._strategies[parity] = Strategy(grid, None, "solving", progress)
        return self._strategies[parity]

    def _solve_band(self, parity: int, round_number: int, band: int) -> dict[int, tuple[Values, Values]]:
        """The values at some neighbouring stakes. Keeping them all would take gigabytes."""
        strategy, found = self.strategy(parity), {}
        for layer in sweep(strategy.grid, round_number, strategy.starts[round_number + 1]):
            if layer.stake // _BAND < band:
                break
            if layer.stake // _BAND == band:
                found[layer.stake] = (layer.values.copy(), layer.rolls.copy())
        return found


class Perfect(Agent):
    """Exact play. Between equally good moves it takes the one with more expected points."""

    name = "perfect"

    def __init__(self, rules: Rules | None) -> None:
        self._solution = solve(rules)
        self.rules = self._solution.rules

    def act(self, games: Games) -> NDArray[np.int64]:
        check_same_game(self.name, self.rules, games.rules)
        actions = follow(self._solution.strategy(0), games, TOP_STAKE)
        scores = games._states["scores"]
        if (odd := (scores[:, 0] ^ scores[:, 1]) & 1).any():
            return np.where(odd, follow(self._solution.strategy(1), games, TOP_STAKE), actions)
        return actions

    def __reduce__(self) -> tuple[Any, ...]:
        return Perfect, (self.rules,)  # Solving again is quicker than sending the table with every block.


def check_same_game(name: str, solved: Rules, played: Rules) -> None:
    check_solvable(played)
    if (solved.rounds, solved.keep_dice_on_even) != (played.rounds, played.keep_dice_on_even):
        raise ValueError(f"{name} is for {solved}, but this game has {played}")

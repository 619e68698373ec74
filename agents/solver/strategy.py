"""Solves a whole game, and keeps its moves in a compact form."""

from collections.abc import Callable

import numpy as np

from twod_env import Games
from twod_env.core import Ints
from twod_env.game import states_of

from ..output.progress import ProgressBar
from .grid import Grid
from .induction import FixedChoices, solve_round
from .strategy_kernels import ROWS_PER_STAKE, find_switches, follow_strategy
from .table_kernels import BOTH_IN, value_at_lead


class Strategy:
    """The likelier move of every decision in a solved game, and the value of each round's start.

    Making a strategy solves the game, from the last round back. The move seldom changes along a row of leads, so only
    its switches are kept: a row begins with staying, and the move flips at each of these columns.

    Args:
        grid: The stakes and leads to solve.
        fixed_choices: Gives the choices in a round that are not the solver's to make. With None, all of them are.
        label: What the progress bar says.
        progress: Show that bar on a terminal.

    Attributes:
        start_values: For each round, seat 0's share at each lead as the round starts. One more entry is the game's end.
    """

    def __init__(
        self, grid: Grid, fixed_choices: Callable[[int], FixedChoices] | None, label: str, progress: bool
    ) -> None:
        self.grid = grid
        rounds = grid.rules.rounds
        # Once the game is over, every lead but the middle one is beyond the row, and so decisive.
        middle_value = 1.0 if grid.parity else 0.5
        self.start_values = {rounds: np.array([middle_value])}

        switch_counts = [np.zeros(1, np.int64)]
        switches = []
        scratch = np.empty(ROWS_PER_STAKE * grid.width(0), np.int16)
        solved_width = 0
        with ProgressBar(label, grid.total_width, progress) as bar:
            for round_number in reversed(range(rounds)):
                next_round = self.start_values[round_number + 1]
                fixed = () if fixed_choices is None else fixed_choices(round_number)
                for solved in solve_round(grid, round_number, next_round, fixed):
                    counts = np.empty(ROWS_PER_STAKE, np.int64)
                    total = find_switches(solved.choices.reshape(ROWS_PER_STAKE, -1), counts, scratch)
                    switch_counts.append(counts)
                    switches.append(scratch[:total].copy())
                del fixed  # It is large, and the next round's is made before this name is bound again.

                # The last stake to be solved is 0. A round starts there, with no odd sum seen.
                opener = round_number % 2
                self.start_values[round_number] = solved.roll_values[BOTH_IN, opener, 0].copy()
                solved_width += grid.width(round_number)
                bar.advance_to(solved_width)
        self._row_starts = np.concatenate(switch_counts).cumsum()
        self._switches = np.concatenate(switches)

    def start_value(self, round_number: int, lead: int) -> float:
        """Seat 0's share as this round starts, with seat 0 ahead by `lead` points."""
        return value_at_lead(self.start_values[round_number], lead)

    def actions(self, games: Games, top_stake: int) -> Ints:
        """The strategy's action in each game.

        A stake above `top_stake` points is played like `top_stake`, at the same lead once all have banked. Where the
        lead is beyond the grid, the game is as good as decided and the seat plays for points.
        """
        actions = np.empty(len(games), np.int64)
        max_leads = np.array(self.grid.max_leads)
        follow_strategy(
            states_of(games), max_leads, self.grid.max_stake, self._row_starts, self._switches, top_stake, actions
        )
        return actions

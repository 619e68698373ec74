"""Solves one round by backward induction, from the highest stake down. All values are seat 0's share of the win."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from twod_env.core import Doubles, Floats

from .grid import Grid
from .induction_kernels import FREE, RING, solve_stake
from .table_kernels import ALONE, FIRST, ODDS_SETS, SITUATIONS, lead_sign

#: For each seat, its chances of banking in one round as [stake, situation, odds seen, lead]. The solver makes the
#: choices that are FREE, and all those of a seat that has None.
FixedChoices = Sequence[Floats | None]
_ALL_COLUMNS = slice(None)


@dataclasses.dataclass(frozen=True)
class SolvedStake:
    """The solution for one stake of a round. Solving the next stake overwrites its arrays.

    Attributes:
        stake: In pairs of points.
        roll_values: The values just before a roll, as [ONE_IN or BOTH_IN, roller, odds seen, lead].
        choices: The chances of banking, as [situation, seat, odds seen, lead].
        next_round: The values at the start of the next round, for the same leads.
    """

    stake: int
    roll_values: Doubles
    choices: Floats
    next_round: Doubles


def solve_round(
    grid: Grid, round_number: int, next_round: Doubles, fixed: FixedChoices = (), columns: slice = _ALL_COLUMNS
) -> Iterator[SolvedStake]:
    """Solve a round, and yield each stake from the highest down.

    Args:
        grid: The stakes and leads to solve.
        round_number: From 0.
        next_round: The value of each lead as the next round starts. Leads beyond its ends are decisive.
        fixed: The choices that are not the solver's to make.
        columns: The leads to solve. Values are exact only from `grid.swing` columns inside each cut.
    """
    rules = grid.rules
    is_last_round = round_number == rules.rounds - 1
    padding = (grid.width(round_number) - len(next_round)) // 2
    next_round = np.pad(next_round, padding, constant_values=(0, 1))[columns]

    width = len(next_round)
    decision_values = _values_above_grid(grid, next_round)
    roll_values = np.empty((2, 2, ODDS_SETS, width))
    choices = np.empty((SITUATIONS, 2, ODDS_SETS, width), np.float32)
    for stake in range(grid.max_stake, -1, -1):
        choices.fill(FREE)
        for seat, seat_choices in enumerate(fixed):
            if seat_choices is not None:
                choices[:, seat] = seat_choices[stake]
        solve_stake(
            stake,
            rules.keep_dice_on_even,
            rules.sealed_exits,
            is_last_round,
            next_round,
            decision_values,
            roll_values,
            choices,
        )
        yield SolvedStake(stake, roll_values, choices, next_round)


def _values_above_grid(grid: Grid, next_round: Doubles) -> Doubles:
    """The decision values that the induction starts from: at a stake above the grid, every seat that is in banks."""
    columns = np.arange(len(next_round))
    decision_values = np.empty((SITUATIONS, 2, RING, ODDS_SETS, len(columns)))
    for stake in range(grid.max_stake + 1, grid.max_stake + RING):
        decision_values[FIRST, :, stake % RING] = next_round
        for seat in range(2):
            columns_once_banked = columns + lead_sign(seat) * stake
            banked_values = np.interp(columns_once_banked, columns, next_round, left=0, right=1)
            decision_values[ALONE, seat, stake % RING] = banked_values
    return decision_values

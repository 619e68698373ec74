"""Backward induction over the grid. All values are seat 0's expected share of the win."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from twod_env.core import BUST_WAYS, Doubles, Floats, batch_kernel, borrowed, inlined, subroutine

from ..players.bot_kernels import banks_for_points
from ..players.sealed_kernels import equilibrium, expected, pure_choice
from .tabulation import AFTER_BANK, ALONE, EVEN_CHANCES, FIRST, ODD_CHANCES, SECOND, SEEN_SETS, SITUATIONS, Grid

# A choice is the chance of banking, or FREE while it is the solver's to make.
FREE = -1
# For a round, each seat's choices as [stake, situation, seen, lead], or None if all are free.
Fixed = Sequence[Floats | None]
_ALL = slice(None)
_RING = len(EVEN_CHANCES) + 1  # a stake's values need those of the six stakes above it, and no more


@inlined
def _at(row: Doubles, column: int) -> float:
    """A lead beyond the table is decisive."""
    return 0.0 if column < 0 else 1.0 if column >= len(row) else row[column]


@subroutine
def _roll(on_even: Doubles, on_odd: Doubles, stake: int, seen: int, after: Doubles, out: Doubles) -> None:
    """The value of rolling at each lead, from those of the decisions after an even and a new odd sum."""
    for column in range(len(out)):
        out[column] = after[column] * (BUST_WAYS[seen] / 36)
    for pairs in range(1, _RING):
        _add(out, EVEN_CHANCES[pairs - 1], on_even[(stake + pairs) % _RING, seen])
    for bit in range(len(ODD_CHANCES)):
        if not seen >> bit & 1:
            _add(out, ODD_CHANCES[bit], on_odd[stake % _RING, seen | 1 << bit])


@inlined
def _add(out: Doubles, chance: float, row: Doubles) -> None:
    for column in range(len(out)):
        out[column] += chance * row[column]


@inlined
def _chance(choices: Floats, column: int) -> float:
    return np.float64(choices[column])


@inlined
def _habit(seat: int, stake: int, seen: int, last_round: bool, banking: float) -> bool:
    """Between equal moves, play for points. But any chance, even one too small for these numbers, beats a sure loss."""
    return banks_for_points(2 * stake, seen) and not (last_round and banking == seat)


@subroutine
def _decide(
    seat: int,
    stake: int,
    seen: int,
    last_round: bool,
    banking: Doubles,
    staying: Doubles,
    choices: Floats,
    out: Doubles,
) -> None:
    """Make the free choices, and value all. `banking` is by the lead once the stake is banked."""
    side = 1 - 2 * seat
    for column in range(len(out)):
        bank, stay, chance = _at(banking, column + side * stake), staying[column], _chance(choices, column)
        if chance == FREE:
            choices[column] = chance = pure_choice(side * (bank - stay), _habit(seat, stake, seen, last_round, bank))
        out[column] = chance * bank + (1 - chance) * stay


@inlined
def sealed_cells(rolls: Doubles, after: Doubles, roller: int, seen: int, stake: int, lead: int) -> Any:
    """The matrix game of a sealed window. The stake and the lead are in points."""
    both_stay, both_bank = value_at(rolls[1, roller, seen], lead), value_at(after, lead)
    return both_stay, value_at(rolls[0, 1, seen], lead + stake), value_at(rolls[0, 0, seen], lead - stake), both_bank


@subroutine
def _decide_together(
    roller: int, stake: int, seen: int, last_round: bool, after: Doubles, rolls: Doubles, choices: Floats, out: Doubles
) -> None:
    """The same for a sealed window. A seat that is free answers the other's chance, or both find the equilibrium."""
    of_0, of_1 = choices[SECOND if roller else FIRST, 0, seen], choices[FIRST if roller else SECOND, 1, seen]
    for column in range(len(out)):
        cells = sealed_cells(rolls, after, roller, seen, 2 * stake, 2 * (column - len(out) // 2))
        habit_0, habit_1 = _habit(0, stake, seen, last_round, cells[3]), _habit(1, stake, seen, last_round, cells[3])
        chance_0, chance_1 = _chance(of_0, column), _chance(of_1, column)
        if chance_0 == FREE and chance_1 == FREE:
            chance_0, chance_1 = equilibrium(cells, habit_0, habit_1)
        elif chance_0 == FREE:
            chance_0 = pure_choice(expected(cells, 1, chance_1) - expected(cells, 0, chance_1), habit_0)
        elif chance_1 == FREE:
            chance_1 = pure_choice(expected(cells, chance_0, 0) - expected(cells, chance_0, 1), habit_1)
        of_0[column], of_1[column], out[column] = chance_0, chance_1, expected(cells, chance_0, chance_1)


@batch_kernel
def _solve_stake(
    stake: int,
    keep_dice: bool,
    sealed: bool,
    last_round: bool,
    after: Doubles,
    values: Doubles,
    rolls: Doubles,
    choices: Floats,
) -> None:
    """Fill in one stake.

    `values` is [situation, seat, stake mod _RING, seen, lead], `choices` the same without the stake,
    `rolls` is [alone or together, roller, seen, lead], and `after` values the start of the next round.
    """
    after, values, rolls, choices = borrowed(after), borrowed(values), borrowed(rolls), borrowed(choices)
    here = stake % _RING
    for seen in range(SEEN_SETS - 1, -1, -1):
        for seat in range(2):
            _roll(values[ALONE, seat], values[ALONE, seat], stake, seen, after, rolls[0, seat, seen])
            on_even = values[FIRST, seat if keep_dice else 1 - seat]
            _roll(on_even, values[FIRST, 1 - seat], stake, seen, after, rolls[1, seat, seen])
        for situation in (ALONE, AFTER_BANK, SECOND, FIRST):
            for seat in range(2):
                other, out = 1 - seat, values[situation, seat, here, seen]
                if sealed and situation != ALONE:
                    if situation == FIRST:
                        _decide_together(seat, stake, seen, last_round, after, rolls, choices, out)
                    continue
                if situation == FIRST:
                    banking, staying = values[AFTER_BANK, other, here, seen], values[SECOND, other, here, seen]
                elif situation == SECOND:
                    banking, staying = rolls[0, other, seen], rolls[1, other, seen]
                else:
                    banking, staying = after, rolls[0, seat, seen]
                _decide(seat, stake, seen, last_round, banking, staying, choices[situation, seat, seen], out)


@dataclasses.dataclass(frozen=True)
class Layer:
    """One stake of a round, in arrays that the next layer overwrites."""

    stake: int
    rolls: Doubles
    choices: Floats
    after: Doubles  #: the start of the next round, in the same columns


def solve_round(
    grid: Grid, round_number: int, next_start: Doubles, fixed: Fixed = (), columns: slice = _ALL
) -> Iterator[Layer]:
    """Solve a round from the highest stake down.

    With only some `columns` of leads, values are still exact from `grid.swing` columns inside each cut.
    """
    after = np.pad(next_start, (grid.width(round_number) - len(next_start)) // 2, constant_values=(0, 1))[columns]
    width = len(after)
    values = np.empty((SITUATIONS, 2, _RING, SEEN_SETS, width))
    for stake in range(grid.stakes + 1, grid.stakes + _RING):
        values[FIRST, :, stake % _RING] = after
        for seat, side in enumerate((1, -1)):
            values[ALONE, seat, stake % _RING] = np.interp(
                np.arange(width) + side * stake, np.arange(width), after, 0, 1
            )
    rolls, choices = np.empty((2, 2, SEEN_SETS, width)), np.empty((SITUATIONS, 2, SEEN_SETS, width), np.float32)
    terms = grid.rules.keep_dice_on_even, grid.rules.sealed_exits, round_number == grid.rules.rounds - 1
    for stake in range(grid.stakes, -1, -1):
        choices.fill(FREE)
        for seat, theirs in enumerate(fixed):
            if theirs is not None:
                choices[:, seat] = theirs[stake]
        _solve_stake(stake, *terms, after, values, rolls, choices)
        yield Layer(stake, rolls, choices, after)


@inlined
def value_at(row: Doubles, lead: int) -> float:
    return float(_at(row, len(row) // 2 + lead // 2))

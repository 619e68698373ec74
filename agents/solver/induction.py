"""Backward induction over the grid. All values are seat 0's expected share of the win."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from twod_env.core import BUST_WAYS, Doubles, batch_kernel, inlined, subroutine

from ..output.progress import progress_bar
from ..players.bots import banks_for_points
from .tabulation import AFTER_BANK, ALONE, EVEN_CHANCES, FIRST, ODD_CHANCES, SECOND, SEEN_SETS, SITUATIONS, Grid

Choices = NDArray[np.int8]
FREE, STAYS, BANKS = -1, 0, 1
_RING = len(EVEN_CHANCES) + 1  # a stake's values need those of the six stakes above it, and no more
_EQUAL = 1e-12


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


@subroutine
def _decide(
    seat: int,
    stake: int,
    seen: int,
    last_round: bool,
    banking: Doubles,
    staying: Doubles,
    choices: Choices,
    out: Doubles,
) -> None:
    """Make the free choices, and value all. `banking` is by the lead once the stake is banked."""
    side = 1 - 2 * seat
    more_points = banks_for_points(2 * stake, seen)
    for column in range(len(out)):
        bank, stay = _at(banking, column + side * stake), staying[column]
        if choices[column] == FREE:
            if abs(bank - stay) > _EQUAL:
                choices[column] = side * (bank - stay) > 0
            else:
                # Any chance, even one too small for these numbers, beats banking a certain loss.
                choices[column] = more_points and not (last_round and bank == seat)
        out[column] = bank if choices[column] else stay


@batch_kernel
def _solve_stake(
    stake: int, keep_dice: bool, last_round: bool, after: Doubles, values: Doubles, rolls: Doubles, choices: Choices
) -> None:
    """Fill in one stake.

    `values` is [situation, seat, stake mod _RING, seen, lead], `choices` the same without the stake,
    `rolls` is [alone or together, roller, seen, lead], and `after` values the start of the next round.
    """
    here = stake % _RING
    for seen in range(SEEN_SETS - 1, -1, -1):
        for seat in range(2):
            _roll(values[ALONE, seat], values[ALONE, seat], stake, seen, after, rolls[0, seat, seen])
            on_even = values[FIRST, seat if keep_dice else 1 - seat]
            _roll(on_even, values[FIRST, 1 - seat], stake, seen, after, rolls[1, seat, seen])
        for situation in (ALONE, AFTER_BANK, SECOND, FIRST):
            for seat in range(2):
                other = 1 - seat
                if situation == FIRST:
                    banking, staying = values[AFTER_BANK, other, here, seen], values[SECOND, other, here, seen]
                elif situation == SECOND:
                    banking, staying = rolls[0, other, seen], rolls[1, other, seen]
                else:
                    banking, staying = after, rolls[0, seat, seen]
                out = values[situation, seat, here, seen]
                _decide(seat, stake, seen, last_round, banking, staying, choices[situation, seat, seen], out)


@dataclasses.dataclass(frozen=True)
class Layer:
    """One stake of a round, in arrays that the next layer overwrites."""

    stake: int
    rolls: Doubles
    choices: Choices


def solve_round(grid: Grid, round_number: int, next_start: Doubles, fixed: Choices | None = None) -> Iterator[Layer]:
    """Solve a round from the highest stake down. `fixed` is [stake, situation, seat, seen, lead]."""
    width = grid.width(round_number)
    after = np.pad(next_start, (width - len(next_start)) // 2, constant_values=(0, 1))
    values = np.empty((SITUATIONS, 2, _RING, SEEN_SETS, width))
    for stake in range(grid.stakes + 1, grid.stakes + _RING):
        values[FIRST, :, stake % _RING] = after
        for seat, side in enumerate((1, -1)):
            values[ALONE, seat, stake % _RING] = np.interp(
                np.arange(width) + side * stake, np.arange(width), after, 0, 1
            )
    rolls = np.empty((2, 2, SEEN_SETS, width))
    for stake in range(grid.stakes, -1, -1):
        choices = np.full((SITUATIONS, 2, SEEN_SETS, width), FREE, np.int8) if fixed is None else fixed[stake]
        _solve_stake(
            stake, grid.rules.keep_dice_on_even, round_number == grid.rules.rounds - 1, after, values, rolls, choices
        )
        yield Layer(stake, rolls, choices)


class Strategy:
    """Every choice of a solved game, and the value of each round's start.

    Along the leads a choice seldom changes, so a row is kept as the columns at which it switches, from
    staying. Row r's are `switches[rows[r]:rows[r + 1]]`, and the rows lie in the order of their solving.
    """

    def __init__(self, grid: Grid, fixed: Callable[[int], Choices] | None, label: str, progress: bool) -> None:
        self.grid = grid
        rounds = grid.rules.rounds
        self.starts = {rounds: np.array([1.0 if grid.parity else 0.5])}
        counts, switches = [np.zeros(1, np.int64)], []
        with progress_bar(label, sum(map(grid.width, range(rounds))), progress) as advance:
            for number in reversed(range(rounds)):
                for layer in solve_round(grid, number, self.starts[number + 1], fixed(number) if fixed else None):
                    choices = layer.choices.reshape(-1, grid.width(number)) == BANKS
                    rows, columns = np.divmod(np.flatnonzero(np.diff(choices, prepend=False)), grid.width(number))
                    counts.append(np.bincount(rows, minlength=len(choices)))
                    switches.append(columns.astype(np.int16))
                self.starts[number] = layer.rolls[1, number % 2, 0].copy()
                advance(sum(map(grid.width, range(number, rounds))))
        self.rows, self.switches = np.concatenate(counts).cumsum(), np.concatenate(switches)

    def start_value(self, round_number: int, lead: int) -> float:
        return value_at(self.starts[round_number], lead)


@inlined
def value_at(row: Doubles, lead: int) -> float:
    return float(_at(row, len(row) // 2 + lead // 2))

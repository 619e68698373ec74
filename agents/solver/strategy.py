"""A solved strategy: keeping it, and playing it on the grid and beyond."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.core import BANK, PASS, Floats, Ints, States, batch_kernel
from twod_env.game import states_of

from ..output.progress import ProgressBar
from ..players.bot_kernels import banks_for_points
from .induction import Fixed, solve_round, value_at
from .tabulation import AFTER_BANK, FIRST, SEEN_SETS, SITUATIONS, Grid, situation_of

Columns = NDArray[np.int16]


@batch_kernel
def _find_switches(choices: Floats, counts: Ints, columns: Columns) -> int:
    found = 0
    for row in range(len(choices)):
        banks, before = False, found
        for column in range(choices.shape[1]):
            if (choices[row, column] > 0.5) != banks:
                columns[found], banks, found = column, not banks, found + 1
        counts[row] = found - before
    return found


class Strategy:
    """The likelier move of every choice in a solved game, and the value of each round's start.

    Along the leads that seldom changes, so a row is kept as the columns at which it switches, from
    staying. Row r's are `switches[rows[r]:rows[r + 1]]`, and the rows lie in the order of their solving.
    """

    def __init__(self, grid: Grid, fixed: Callable[[int], Fixed] | None, label: str, progress: bool) -> None:
        self.grid = grid
        rounds, rows = grid.rules.rounds, SITUATIONS * 2 * SEEN_SETS
        self.starts = {rounds: np.array([1.0 if grid.parity else 0.5])}
        counts, switches, room = [np.zeros(1, np.int64)], [], np.empty(rows * grid.width(0), np.int16)
        with ProgressBar(label, sum(map(grid.width, range(rounds))), progress) as bar:
            for number in reversed(range(rounds)):
                for layer in solve_round(grid, number, self.starts[number + 1], fixed(number) if fixed else ()):
                    counts.append(np.empty(rows, np.int64))
                    switches.append(room[: _find_switches(layer.choices.reshape(rows, -1), counts[-1], room)].copy())
                self.starts[number] = layer.rolls[1, number % 2, 0].copy()
                bar.advance_to(sum(map(grid.width, range(number, rounds))))
        self.rows, self.switches = np.concatenate(counts).cumsum(), np.concatenate(switches)

    def start_value(self, round_number: int, lead: int) -> float:
        return value_at(self.starts[round_number], lead)


def follow(strategy: Strategy, games: Games, top_stake: int) -> Ints:
    """The strategy's action in each game.

    A stake above `top_stake` is played like that one, at the same lead once all have banked. Where the
    lead is beyond the grid the game is as good as decided, and the seat plays for points.
    """
    out = np.empty(len(games), np.int64)
    grid = strategy.grid
    _follow(states_of(games), np.array(grid.leads), grid.stakes, strategy.rows, strategy.switches, top_stake, out)
    return out


@batch_kernel
def _follow(
    states: States,
    reaches: Ints,
    stakes: int,
    rows: Ints,
    switches: Columns,
    top_stake: int,
    out: Ints,
) -> None:
    for index in range(len(states)):
        state = states[index]
        seat, situation, reach = int(state.polled), situation_of(state), reaches[state.round_number]
        side, stake, lead = 1 - 2 * seat, int(state.stakes[seat]), state.scores[0] - state.scores[1]
        rounds_left = int(state.rounds) - 1 - int(state.round_number)
        excess = max(stake - top_stake, 0)
        column = reach + (lead + side * excess * (situation >= AFTER_BANK)) // 2
        if 0 <= column <= 2 * reach:
            layer = rounds_left * (stakes + 1) + stakes - (stake - excess) // 2
            row = ((layer * SITUATIONS + situation) * 2 + seat) * SEEN_SETS + int(state.odds_seen)
            banks = False
            for switch in range(rows[row], rows[row + 1]):
                banks ^= switches[switch] <= column
        else:
            # Any chance, even one too small for the table, beats banking a certain loss.
            lost = rounds_left == 0 and side * lead + stake * (situation != FIRST) < 0
            banks = banks_for_points(stake, state.odds_seen) and not lost
        out[index] = BANK if banks else PASS

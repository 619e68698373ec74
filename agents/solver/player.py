"""Playing a solved strategy, on the grid and beyond it."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.core import BANK, PASS, Ints, States, batch_kernel
from twod_env.game import states_of

from ..players.bots import banks_for_points
from .induction import Strategy
from .tabulation import AFTER_BANK, FIRST, SEEN_SETS, SITUATIONS, situation_of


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
    states: States, reaches: Ints, stakes: int, rows: Ints, switches: NDArray[np.int16], top_stake: int, out: Ints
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

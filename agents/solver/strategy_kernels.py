"""Compresses the rows of a solved strategy into their switches, and reads moves back from them.

A switch is a column at which the likelier move changes, in a row that begins with staying. The switches of row r are
`switches[row_starts[r] : row_starts[r + 1]]`. The rows lie in the order in which they were solved: by round from the
last, then by stake from the highest, and then by situation, seat and odds seen.
"""

import numpy as np
from numpy.typing import NDArray

from twod_env.core import BANK, PASS, Floats, Ints, States, batch_kernel

from ..players.bot_kernels import banks_for_points
from .table_kernels import AFTER_BANK, ALONE, FIRST, ODDS_SETS, SITUATIONS, lead_sign, situation_of

ROWS_PER_STAKE = SITUATIONS * 2 * ODDS_SETS


@batch_kernel
def find_switches(choices: Floats, counts: Ints, switches: NDArray[np.int16]) -> int:
    """Fill `switches` with those of every row of `choices`, and `counts` with how many each has. Return the total."""
    total = 0
    for row in range(len(choices)):
        row_start = total
        banks = False
        for column in range(choices.shape[1]):
            if (choices[row, column] > 0.5) != banks:
                switches[total] = column
                total += 1
                banks = not banks
        counts[row] = total - row_start
    return total


@batch_kernel
def follow_strategy(
    states: States,
    max_leads: Ints,
    max_stake: int,
    row_starts: Ints,
    switches: NDArray[np.int16],
    top_stake: int,
    actions: Ints,
) -> None:
    """Fill `actions` with the strategy's move in each state.

    `max_leads` and `max_stake` are the grid's, in pairs. A stake above `top_stake` points is played like `top_stake`.
    """
    for index in range(len(states)):
        state = states[index]
        seat = int(state.polled)
        situation = situation_of(state)
        stake = int(state.stakes[seat])
        lead = state.scores[0] - state.scores[1]
        rounds_left = int(state.rounds) - 1 - int(state.round_number)

        table_stake = min(stake, top_stake)
        table_lead = lead
        if situation in (AFTER_BANK, ALONE):  # The other seat does not share the points above `top_stake`.
            table_lead += lead_sign(seat) * (stake - table_stake)
        max_lead = max_leads[state.round_number]
        column = max_lead + table_lead // 2

        if 0 <= column <= 2 * max_lead:
            stakes_solved_before = rounds_left * (max_stake + 1) + max_stake - table_stake // 2
            row_in_stake = (situation * 2 + seat) * ODDS_SETS + int(state.odds_seen)
            row = stakes_solved_before * ROWS_PER_STAKE + row_in_stake
            banks = False
            for switch in range(row_starts[row], row_starts[row + 1]):
                banks ^= switches[switch] <= column
        else:
            # Any chance, even one too small for the table, is better than banking a sure loss.
            lead_once_banked = lead_sign(seat) * lead
            if situation != FIRST:  # After the roller banks, the other seat can bank the same stake.
                lead_once_banked += stake
            is_sure_loss = rounds_left == 0 and lead_once_banked < 0
            banks = banks_for_points(stake, state.odds_seen) and not is_sure_loss
        actions[index] = BANK if banks else PASS

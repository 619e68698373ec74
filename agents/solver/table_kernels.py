"""The cells of the solver's table, and how they map to positions of the game.

Without jokers the only decision is whether to bank, and both seats have the same stake while they are in. So a
decision is one cell: the round, the stake, the situation, the seat, the odd sums seen and the lead.

The lead is seat 0's score less seat 1's. All points come from even sums, so the table counts stakes and leads in
pairs of points. A row of the table runs over the leads, and its middle column is the lead 0, or 1 if leads are odd.
"""

import numpy as np

from twod_env.core import (
    EXIT,
    ODD_SUMS,
    THROWS,
    Doubles,
    Ints,
    State,
    States,
    batch_kernel,
    inlined,
    is_in,
    legal_actions,
    open_window,
    poll_on,
)

# The situations in which a seat is asked whether to bank.
FIRST = 0  # Both seats are in, and the seat is the roller.
SECOND = 1  # Both seats are in, and the roller has stayed or has given a sealed answer.
AFTER_BANK = 2  # The roller has just banked, in the open.
ALONE = 3  # The seat is the roller, and the other seat left on an earlier turn.
SITUATIONS = 4

# Who is in when the dice are rolled.
ONE_IN = 0
BOTH_IN = 1

ODDS_SETS = 1 << len(ODD_SUMS)  # how many sets of odd sums there are. A set has a bit for each sum.
MOST_PAIRS = 6  # that one roll pays


def _chance_of_sum(dice_sum: int) -> float:
    return sum(chance for faces, chance in THROWS[2] if sum(faces) == dice_sum)


EVEN_CHANCES = np.array([_chance_of_sum(2 * pairs) for pairs in range(1, MOST_PAIRS + 1)])
ODD_CHANCES = np.array([_chance_of_sum(odd_sum) for odd_sum in ODD_SUMS])


@inlined
def lead_sign(seat: int) -> int:
    """The direction in which this seat's points move the lead: 1 for seat 0, and -1 for seat 1."""
    return 1 - 2 * seat


@inlined
def value_in_column(row: Doubles, column: int) -> float:
    """Seat 0's share in this column of a row. A lead beyond the row counts as decisive."""
    if column < 0:
        return 0.0
    if column >= len(row):
        return 1.0
    return float(row[column])


@inlined
def value_at_lead(row: Doubles, lead: int) -> float:
    """Seat 0's share at a lead of so many points more than that of the row's middle column."""
    return value_in_column(row, len(row) // 2 + lead // 2)


@inlined
def situation_of(state: State) -> int:
    """The situation of the seat to act."""
    is_roller = state.roller == state.polled
    if is_in(state, 0) and is_in(state, 1):
        return FIRST if is_roller else SECOND
    return ALONE if is_roller else AFTER_BANK


@inlined
def _set_up(state: State, round_number: int, situation: int, seat: int, odds_seen: int, stake: int, lead: int) -> None:
    """Turn a new game into the position that stands in for this cell. The stake and the lead are in points."""
    other = 1 - seat
    state.round_number = round_number
    state.odds_seen = odds_seen
    # Both scores include the stake, so that a seat that is out can have banked it in this round.
    state.scores[0] = stake + max(lead, 0)
    state.scores[1] = stake + max(-lead, 0)
    state.stakes[seat] = stake
    if situation in (FIRST, SECOND):
        state.in_round = (1 << seat) | (1 << other)
        state.stakes[other] = stake
    else:
        state.in_round = 1 << seat
        state.banked[other] = stake
    state.roller = seat if situation in (FIRST, ALONE) else other
    open_window(state, EXIT)
    if state.roller != seat:
        poll_on(state, 1)
    state.legal = legal_actions(state, seat)


@batch_kernel
def set_up_cells(
    new_games: States, round_number: int, situations: Ints, seat: int, odds_seen: Ints, stake: int, leads: Ints
) -> None:
    """Turn each new game into the position that stands in for a cell. The stake and the leads are in points."""
    for index in range(len(new_games)):
        _set_up(new_games[index], round_number, situations[index], seat, odds_seen[index], stake, leads[index])


@batch_kernel
def set_up_like(new_games: States, originals: States, extra_score: int) -> None:
    """Turn each new game into the position that stands in for its original's cell, with both scores raised."""
    for index in range(len(new_games)):
        state = new_games[index]
        original = originals[index]
        seat = int(original.polled)
        stake = int(original.stakes[seat])
        lead = original.scores[0] - original.scores[1]
        _set_up(state, original.round_number, situation_of(original), seat, original.odds_seen, stake, lead)
        state.scores[0] += extra_score
        state.scores[1] += extra_score

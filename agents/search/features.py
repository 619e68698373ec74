"""The inputs of the value network, for a position in which a roll is due.

The inputs are sparse. The network's first layer is a table, and a position is a list of a few of its rows, each with
a factor. Seats are counted from the roller. The table has four sections, in this order:

1. The stage: one row for each combination of the rounds left, the next round's opener and who is in.
2. The odd sums: one row for each set of them that may have been seen.
3. The jokers: COUNT_ROWS rows for each joker of each seat.
4. The numbers, such as stakes and leads: each has a row for every knot, and is interpolated between two of them.

Saved networks depend on this layout, so a change to it needs a new version of their format.
"""

import numpy as np

from twod_env import JOKERS
from twod_env.core import (
    MAX_PLAYERS,
    ODD_SUMS,
    Floats,
    Ints,
    State,
    halvable,
    inlined,
    is_in,
    opener_of,
    places_after,
    seat_after,
)

# Near 0 the knots lie 1 apart, because ties make the value jump there.
_POSITIVE_KNOTS = np.concatenate(
    [range(1, 40), range(40, 80, 4), range(80, 160, 8), [160, 192, 224, 256, 320, 400, 512, 768, 1024, 2048]]
)
KNOTS = np.concatenate([-_POSITIVE_KNOTS[::-1], [0], _POSITIVE_KNOTS])
_LARGEST = int(KNOTS[-1])

# For each number from -_LARGEST to _LARGEST: the knot at or below it, and how far the number is towards the next knot.
_KNOT_POSITIONS = np.interp(np.arange(-_LARGEST, _LARGEST + 1), KNOTS, np.arange(len(KNOTS)))
_LOWER_KNOT = _KNOT_POSITIONS.astype(np.int16)
_UPPER_FACTOR = (_KNOT_POSITIONS % 1).astype(np.float32)

LATE_ROUNDS = 5  # The last rounds have stages of their own. Before them, the rounds left are one of the numbers.
ODDS_ROWS = 1 << len(ODD_SUMS)
COUNT_ROWS = 8  # for holding 1 to 8 of a joker. More count as 8.
# The longest list of rows: the stage, the odd sums and two knots for the rounds left, and for each seat its jokers
# and two knots for each of four numbers.
MOST_ROWS = 4 + MAX_PLAYERS * (len(JOKERS) + 8)


@inlined
def watched_seats(players: int) -> int:
    """For how many seats after the roller the stage says whether they are in."""
    return min(players - 1, 3)


@inlined
def stage_rows(players: int) -> int:
    """How many rows the table has for the stage."""
    return ((LATE_ROUNDS + 1) * players) << watched_seats(players)


@inlined
def number_count(players: int) -> int:
    """How many numbers a position has: the rounds left, and four for each seat, of which two seats share two."""
    return 7 if players == 2 else 1 + 4 * players


@inlined
def table_rows(players: int) -> int:
    """How many rows the whole table has."""
    joker_rows = players * len(JOKERS) * COUNT_ROWS
    number_rows = number_count(players) * len(KNOTS)
    return stage_rows(players) + ODDS_ROWS + joker_rows + number_rows


@inlined
def _stage_row(state: State, rounds_left: int) -> int:
    players = int(state.num_players)
    roller = int(state.roller)
    opener_places = 0
    if rounds_left:
        opener_places = places_after(state, roller, opener_of(state, state.round_number + 1))
    row = min(rounds_left, LATE_ROUNDS) * players + opener_places
    for places in range(1, watched_seats(players) + 1):
        seat = seat_after(state, roller, places)
        row = 2 * row + int(is_in(state, seat))
    return row


@inlined
def _add_number(number: int, first_row: int, rows: Ints, factors: Floats, count: int) -> int:
    """Append the knots of a number, whose rows start at `first_row`, to a list of `count` rows. Give the new count."""
    index = min(max(number, -_LARGEST), _LARGEST) + _LARGEST
    lower_row = first_row + _LOWER_KNOT[index]
    upper_factor = _UPPER_FACTOR[index]
    rows[count] = lower_row
    factors[count] = 1 - upper_factor
    # The upper knot is always written, and counted only if it matters. That is quicker than a branch.
    rows[count + 1] = lower_row + 1
    factors[count + 1] = upper_factor
    return count + 1 + int(upper_factor > 0)


@inlined
def list_rows(state: State, rows: Ints, factors: Floats) -> int:
    """Fill in the position's `rows` and the `factors` with which they count, and return how many there are."""
    players = int(state.num_players)
    roller = int(state.roller)
    rounds_left = int(state.rounds) - 1 - int(state.round_number)

    rows[0] = _stage_row(state, rounds_left)
    factors[0] = 1
    rows[1] = stage_rows(players) + int(state.odds_seen)
    factors[1] = 1
    count = 2
    first_row = stage_rows(players) + ODDS_ROWS  # of the next joker or number

    for places in range(players):
        seat = seat_after(state, roller, places)
        for joker in range(len(JOKERS)):
            held = int(state.jokers[seat, joker])
            # The row is always written, and counted only if the joker is held. That is quicker than a branch.
            rows[count] = first_row + min(held, COUNT_ROWS) - 1
            factors[count] = 1
            count += int(held > 0)
            first_row += COUNT_ROWS

    if rounds_left >= LATE_ROUNDS:
        count = _add_number(rounds_left, first_row, rows, factors, count)
    first_row += len(KNOTS)

    for places in range(players):
        seat = seat_after(state, roller, places)
        best_other_score = 0
        best_other_total = 0
        for other in range(players):
            if other != seat:
                best_other_score = max(best_other_score, int(state.scores[other]))
                best_other_total = max(best_other_total, int(state.scores[other]) + int(state.stakes[other]))
        score = int(state.scores[seat])
        stake = int(state.stakes[seat])
        total = score + stake

        # A negative number says that the seat is out, and how many of its points can still be halved.
        at_risk = stake if is_in(state, seat) else -1 - int(halvable(state, seat))
        count = _add_number(at_risk, first_row, rows, factors, count)
        first_row += len(KNOTS)
        count = _add_number(total - best_other_score, first_row, rows, factors, count)
        first_row += len(KNOTS)
        if players > 2 or places == 0:  # With two seats, the second seat's leads follow from the first's.
            count = _add_number(score - best_other_score, first_row, rows, factors, count)
            first_row += len(KNOTS)
            count = _add_number(total - best_other_total, first_row, rows, factors, count)
            first_row += len(KNOTS)
    return count

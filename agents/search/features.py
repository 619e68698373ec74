"""What the value network sees of a position with a roll due: a few rows of a table, seen from the roller.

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
    subroutine,
)

# A number is spread over the two knots round it. Near 0 they lie 1 apart, since ties make the value jump there.
_ABOVE_ZERO = [*range(1, 40), *range(40, 80, 4), *range(80, 160, 8), 160, 192, 224, 256, 320, 400, 512, 768, 1024, 2048]
KNOTS = np.array([*(-knot for knot in reversed(_ABOVE_ZERO)), 0, *_ABOVE_ZERO])
_LARGEST = _ABOVE_ZERO[-1]
_PLACES = np.interp(np.arange(-_LARGEST, _LARGEST + 1), KNOTS, np.arange(len(KNOTS)))
_LOWER_KNOT, _PAST_IT = _PLACES.astype(np.int16), (_PLACES % 1).astype(np.float32)

LATE_ROUNDS = 5  # The last rounds have rows of their own. Before them, the rounds left are a number.
ODDS_ROWS = 1 << len(ODD_SUMS)
COUNT_ROWS = 8  # for 1 to 8 of a joker. More count as 8.
MOST_ROWS = 4 + MAX_PLAYERS * (len(JOKERS) + 8)


@inlined
def watched_seats(players: int) -> int:
    """The seats after the roller whose being in or out is part of the stage."""
    return min(players - 1, 3)


@inlined
def stage_rows(players: int) -> int:
    """One for each combination of the rounds left, the next round's opener and who is in."""
    return (LATE_ROUNDS + 1) * players << watched_seats(players)


@inlined
def number_count(players: int) -> int:
    return 7 if players == 2 else 1 + 4 * players


def table_rows(players: int) -> int:
    return stage_rows(players) + ODDS_ROWS + players * len(JOKERS) * COUNT_ROWS + number_count(players) * len(KNOTS)


@inlined
def _add_number(number: int, first: int, rows: Ints, factors: Floats, count: int) -> int:
    at = min(max(number, -_LARGEST), _LARGEST) + _LARGEST
    rows[count], factors[count] = first + _LOWER_KNOT[at], 1 - _PAST_IT[at]
    rows[count + 1], factors[count + 1] = first + _LOWER_KNOT[at] + 1, _PAST_IT[at]
    return count + 1 + int(_PAST_IT[at] > 0)


@subroutine
def list_rows(state: State, rows: Ints, factors: Floats) -> int:
    """Fill in the position's rows and how much each counts, and return how many there are."""
    players, roller = int(state.num_players), int(state.roller)
    rounds_left = int(state.rounds) - 1 - int(state.round_number)
    opener = places_after(state, roller, opener_of(state, state.round_number + 1)) if rounds_left else 0
    stage = min(rounds_left, LATE_ROUNDS) * players + opener
    for places in range(1, watched_seats(players) + 1):
        stage = 2 * stage + int(is_in(state, seat_after(state, roller, places)))
    rows[0], rows[1] = stage, stage_rows(players) + int(state.odds_seen)
    factors[0] = factors[1] = 1
    count, first = 2, stage_rows(players) + ODDS_ROWS

    for places in range(players):
        for joker in range(len(JOKERS)):
            held = int(state.jokers[seat_after(state, roller, places), joker])
            rows[count], factors[count] = first + min(held, COUNT_ROWS) - 1, 1
            count, first = count + int(held > 0), first + COUNT_ROWS

    if rounds_left >= LATE_ROUNDS:
        count = _add_number(rounds_left, first, rows, factors, count)
    first += len(KNOTS)
    for places in range(players):
        seat, best, best_total = seat_after(state, roller, places), 0, 0
        for other in range(players):
            if other != seat:
                best = max(best, int(state.scores[other]))
                best_total = max(best_total, int(state.scores[other]) + int(state.stakes[other]))
        score, stake = int(state.scores[seat]), int(state.stakes[seat])
        at_risk = stake if is_in(state, seat) else -1 - int(halvable(state, seat))
        count = _add_number(at_risk, first, rows, factors, count)
        count = _add_number(score + stake - best, first + len(KNOTS), rows, factors, count)
        first += 2 * len(KNOTS)
        if players > 2 or places == 0:  # With two seats, one's lead is the other's.
            count = _add_number(score - best, first, rows, factors, count)
            count = _add_number(score + stake - best_total, first + len(KNOTS), rows, factors, count)
            first += 2 * len(KNOTS)
    return count

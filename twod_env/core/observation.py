"""What a seat sees. The layout is part of `v0` and cannot change; docs/environments.md describes it."""

import numpy as np

from .compiler import inlined
from .constants import (
    AFTER_ROLL,
    BEFORE_ROLL,
    EXIT,
    HALVE_JOKER,
    JOKERS,
    ODD_SUMS,
    OVER,
    REROLL_HIGH,
    REROLL_LOW,
    THROW,
)
from .engine import BUST_WAYS, bust_faces, busts, dice_due, is_in, opener_of, places_after, seat_after
from .state import Bools, Floats, State

OBSERVATION_VERSION = 0

# An observation is the table's features, and then the features of each seat, starting with the observer.
TABLE_FEATURES = (
    *("exit_window", "before_roll_window", "after_roll_window", "dice_due", "rerolling", "exit_locked"),
    *("rounds_left", "last_round", "multiplier", "roll_points", "expected_loss"),
    *(f"seen_{total}" for total in ODD_SUMS),
    *("bust_chance", "low_die", "high_die", "roll_is_even", "roll_is_double", "roll_busts"),
    *("reroll_low_bust_chance", "reroll_high_bust_chance"),
)
SEAT_FEATURES = (
    *("in_round", "is_roller", "to_act", "to_be_polled", "opens_next_round", "stake", "banked"),
    *("lead", "lead_sign", "lead_if_all_bank", "lead_if_all_bank_sign", "lead_if_others_bust"),
    *(f"{joker}_jokers" for joker in JOKERS),
)
_TABLE_SIZE = len(TABLE_FEATURES)
_SEAT_SIZE = len(SEAT_FEATURES)
POINTS_SCALE = 32  # So many points are shown as 0.5.


def observation_size(num_players: int) -> int:
    return _TABLE_SIZE + num_players * _SEAT_SIZE


@inlined
def _squash(value: int, half: int) -> np.float32:
    """Map a number smoothly into -1 to 1, and `half` to a half."""
    return np.float32(value) / (abs(np.float32(value)) + np.float32(half))


@inlined
def _ratio(part: int, whole: int) -> np.float32:
    return np.float32(part) / np.float32(whole)


@inlined
def _lead(points: int, best: int, second: int) -> int:
    """A seat's lead over the best of the other seats, given the two best `points` of all seats."""
    return points - (second if points == best else best)


@inlined
def _sign(value: int) -> int:
    return int(value > 0) - int(value < 0)


@inlined
def shown_banked(state: State, seat: int) -> int:
    """The points that the seat banked in this round, or 0 if HALVE is not in play."""
    # Without HALVE nothing can touch banked points, and leaving them out keeps that game small enough to solve.
    return int(state.banked[seat]) * (int(state.jokers_in_play) >> HALVE_JOKER & 1)


@inlined
def observe(state: State, observer: int, out: Floats) -> None:
    """Fill `out` with what the observer sees."""
    _write_table(state, observer, out)
    if state.num_players == 2:  # The same code, which the compiler unrolls once it knows the count.
        _write_seats(state, observer, 2, out)
    else:
        _write_seats(state, observer, int(state.num_players), out)


@inlined
def _write_table(state: State, observer: int, out: Floats) -> None:
    """Write TABLE_FEATURES, in their order, at the start of `out`."""
    low = int(state.low)
    high = int(state.high)
    total = low + high
    seen = int(state.odds_seen)
    multiplier = int(state.multiplier)
    rounds_left = int(state.rounds) - 1 - int(state.round_number)

    out[0] = state.phase == EXIT
    out[1] = state.phase == BEFORE_ROLL
    out[2] = state.phase == AFTER_ROLL
    out[3] = _ratio(dice_due(state), 2)
    out[4] = int(state.rerolling == REROLL_HIGH) - int(state.rerolling == REROLL_LOW)
    out[5] = state.exit_locked
    out[6] = _squash(rounds_left, 4)
    out[7] = rounds_left == 0
    out[8] = _squash(multiplier - 1, 4)
    out[9] = _squash(total * multiplier * (total % 2 == 0), POINTS_SCALE)  # roll_points
    out[10] = _squash(int(state.stakes[observer]) * BUST_WAYS[seen], 36 * 4)  # expected_loss
    for bit in range(len(ODD_SUMS)):
        out[11 + bit] = seen >> bit & 1
    out[16] = _ratio(BUST_WAYS[seen], 36)  # bust_chance

    # The other features describe the dice on the table, and are 0 while there are none.
    for index in range(17, _TABLE_SIZE):
        out[index] = 0
    if low:
        out[17] = _ratio(low, 6)
        out[18] = _ratio(high, 6)
        out[19] = total % 2 == 0
        out[20] = low == high
        out[21] = busts(seen, total)
        out[22] = _ratio(bust_faces(seen, high), 6)  # reroll_low_bust_chance
        out[23] = _ratio(bust_faces(seen, low), 6)  # reroll_high_bust_chance


@inlined
def _write_seats(state: State, observer: int, players: int, out: Floats) -> None:
    """Write SEAT_FEATURES, in their order, for each seat from the observer on."""
    # The two best scores, and the two best totals of score and stake.
    best = second = best_total = second_total = 0
    for seat in range(players):
        score = int(state.scores[seat])
        total = score + int(state.stakes[seat])
        second = max(second, min(best, score))
        best = max(best, score)
        second_total = max(second_total, min(best_total, total))
        best_total = max(best_total, total)

    phase = int(state.phase)
    next_round = int(state.round_number) + 1
    roller = state.roller if phase != OVER else -1
    actor = state.polled if phase < THROW else -1
    opener = opener_of(state, next_round) if next_round < state.rounds else -1
    to_poll = state.to_poll if phase < THROW or state.rerolling else 0

    for places in range(players):
        seat = seat_after(state, observer, places)
        score = int(state.scores[seat])
        stake = int(state.stakes[seat])
        lead = _lead(score, best, second)
        lead_if_all_bank = _lead(score + stake, best_total, second_total)
        start = _TABLE_SIZE + places * _SEAT_SIZE
        out[start + 0] = is_in(state, seat)
        out[start + 1] = seat == roller
        out[start + 2] = seat == actor
        out[start + 3] = _ratio(max(to_poll - places_after(state, state.polled, seat), 0), players)  # to_be_polled
        out[start + 4] = seat == opener
        out[start + 5] = _squash(stake, POINTS_SCALE)
        out[start + 6] = _squash(shown_banked(state, seat), POINTS_SCALE)
        out[start + 7] = _squash(lead, POINTS_SCALE)
        out[start + 8] = _sign(lead)
        out[start + 9] = _squash(lead_if_all_bank, POINTS_SCALE)
        out[start + 10] = _sign(lead_if_all_bank)
        out[start + 11] = _squash(lead + stake, POINTS_SCALE)  # lead_if_others_bust
        for joker in range(len(JOKERS)):
            out[start + 12 + joker] = _squash(state.jokers[seat, joker], 1)


@inlined
def write_mask(legal: int, out: Bools) -> None:
    """Fill `out` with a flag for each action, from the bits of `legal`."""
    for action in range(9):  # Every game has these, and a fixed count needs no loop.
        out[action] = legal >> action & 1
    for action in range(9, len(out)):
        out[action] = legal >> action & 1

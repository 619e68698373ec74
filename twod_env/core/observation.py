"""What a seat sees. The layout is part of `v0` and cannot change; docs/environments.md describes it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .compiler import inlined
from .constants import (
    AFTER_ROLL,
    BEFORE_ROLL,
    EXIT,
    HALVE_JOKER,
    JOKERS,
    MAX_PLAYERS,
    MAX_ROUNDS,
    ODD_SUMS,
    OVER,
    REROLL_HIGH,
    REROLL_LOW,
    THROW,
)
from .engine import BUST_WAYS, bust_faces, busts, opener_of, wrap
from .state import State

OBSERVATION_VERSION = 0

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
_TABLE_SIZE, _SEAT_SIZE = len(TABLE_FEATURES), len(SEAT_FEATURES)
_POINTS_SCALE = 32


def observation_size(num_players: int) -> int:
    return _TABLE_SIZE + num_players * _SEAT_SIZE


# Turning a comparison into a float takes a branch that the processor cannot predict, and dividing is
# slow. So whatever depends on a few small numbers is worked out here, once, and only copied later.
# Masks such as `& 31` on an index change nothing: they spare the compiler its test for negative ones.


def _tabulate(features: Callable[..., list[float]], *sizes: int) -> NDArray[np.float32]:
    return np.array([features(*index) for index in np.ndindex(sizes)], np.float32).reshape(*sizes, -1)


def _phase_features(phase: int, rerolling: int, exit_locked: int) -> list[float]:
    dice_due = (phase == THROW) * (1 if rerolling else 2)
    which_die = (rerolling == REROLL_HIGH) - (rerolling == REROLL_LOW)
    return [phase == EXIT, phase == BEFORE_ROLL, phase == AFTER_ROLL, dice_due / 2, which_die, exit_locked]


def _round_features(rounds_left: int) -> list[float]:
    return [rounds_left / (rounds_left + 4), rounds_left == 0]


def _dice_features(seen: int, low: int, high: int) -> list[float]:
    odds = [*(seen >> bit & 1 for bit in range(len(ODD_SUMS))), BUST_WAYS[seen] / 36]
    if not 0 < low <= high:
        return odds + [0] * 7
    roll = [low / 6, high / 6, (low + high) % 2 == 0, low == high, busts(seen, low + high)]
    return [*odds, *roll, bust_faces(seen, high) / 6, bust_faces(seen, low) / 6]


_PHASE = _tabulate(_phase_features, OVER + 1, REROLL_HIGH + 1, 2)
_ROUND = _tabulate(_round_features, MAX_ROUNDS)
# Padded to 16 numbers, which copy in two moves. The seats then overwrite the padding.
_DICE = np.pad(_tabulate(_dice_features, 32, 7, 7), [(0, 0), (0, 0), (0, 0), (0, 3)])
_BIT = np.array([0, 1], np.float32)
_SIGN = np.array([-1, 0, 1], np.float32)
# By the number of players, and by MAX_PLAYERS plus the seats that are still to be polled from a seat on.
_LEFT = np.arange(-MAX_PLAYERS, MAX_PLAYERS + 1).clip(0)
_QUEUE = np.array([_LEFT / max(n, 1) for n in range(MAX_PLAYERS + 1)], np.float32)
_BITS = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.bool_)
_FEW = 64
_JOKER_COUNT = np.array([count / (count + 1) for count in range(_FEW)], np.float32)


@inlined
def _squash(value: int, scale: int) -> np.float32:
    """Map a number smoothly into -1 to 1, and `scale` to a half."""
    return np.float32(value) / (abs(np.float32(value)) + np.float32(scale))


@inlined
def _copy(row: NDArray[np.float32], out: NDArray[np.float32], start: int) -> None:
    for index in range(len(row)):
        out[start + index] = row[index]


@inlined
def _lead(points: int, best: int, second: int) -> int:
    """Over the best of the other seats, given the two best of all."""
    return points - best + (best - second) * (points == best)


@inlined
def _sign(value: int) -> np.float32:
    return _SIGN[1 + (value >> 63) - (-value >> 63) & 3]


@inlined
def observe(state: State, observer: int, out: NDArray[np.float32]) -> None:
    """Fill `out` with what the observer sees."""
    _write_table(state, observer, out)
    _write_seats(state, observer, out)


@inlined
def _write_table(state: State, observer: int, out: NDArray[np.float32]) -> None:
    total, multiplier = int(state.low) + int(state.high), int(state.multiplier)
    phase = _PHASE[state.phase & 7, state.rerolling & 3, int(state.exit_locked)]
    rounds = _ROUND[int(state.rounds) - 1 - int(state.round_number) & 127]
    dice = _DICE[state.odds_seen & 31, state.low & 7, state.high & 7]
    loss = int(state.stakes[observer & 7]) * BUST_WAYS[state.odds_seen & 31]
    _copy(phase, out, 0)
    _copy(rounds, out, 6)
    out[8] = _squash(multiplier - 1, 4)
    out[9] = _squash(total * multiplier * (~total & 1), _POINTS_SCALE)
    out[10] = _squash(loss, 36 * 4)
    _copy(dice, out, 11)


@inlined
def _write_seats(state: State, observer: int, out: NDArray[np.float32]) -> None:
    players = int(state.num_players)
    best = second = best_total = second_total = 0
    for seat in range(players):
        score = int(state.scores[seat])
        total = score + int(state.stakes[seat])
        best, second = max(best, score), max(second, min(best, score))
        best_total, second_total = max(best_total, total), max(second_total, min(best_total, total))

    # Each role as a bit for the seat that has it.
    phase, polled, next_round = int(state.phase), int(state.polled), int(state.round_number) + 1
    is_in = int(state.in_round)
    rolls = int(phase != OVER) << int(state.roller)
    acts = int(phase < THROW) << polled
    opens = int(next_round < state.rounds) << opener_of(state, next_round)
    to_poll = int(state.to_poll) * int((phase < THROW) | (state.rerolling != 0))

    for places in range(players):
        seat = wrap(observer + places, players)
        score, stake = int(state.scores[seat]), int(state.stakes[seat])
        lead, lead_if_all_bank = _lead(score, best, second), _lead(score + stake, best_total, second_total)
        at = _TABLE_SIZE + places * _SEAT_SIZE
        out[at + 0] = _BIT[is_in >> seat & 1]
        out[at + 1] = _BIT[rolls >> seat & 1]
        out[at + 2] = _BIT[acts >> seat & 1]
        out[at + 3] = _QUEUE[players, MAX_PLAYERS + to_poll - wrap(seat - polled + players, players) & 31]
        out[at + 4] = _BIT[opens >> seat & 1]
        out[at + 5] = _squash(stake, _POINTS_SCALE)
        out[at + 6] = _squash(shown_banked(state, seat), _POINTS_SCALE)
        out[at + 7] = _squash(lead, _POINTS_SCALE)
        out[at + 8] = _sign(lead)
        out[at + 9] = _squash(lead_if_all_bank, _POINTS_SCALE)
        out[at + 10] = _sign(lead_if_all_bank)
        out[at + 11] = _squash(lead + stake, _POINTS_SCALE)
        _write_jokers(state.jokers[seat], out, at + 12)


@inlined
def _write_jokers(held: NDArray[np.int32], out: NDArray[np.float32], start: int) -> None:
    if held[0] | held[1] | held[2] | held[3] | held[4] | held[5] < _FEW:
        for joker in range(len(JOKERS)):
            out[start + joker] = _JOKER_COUNT[held[joker] & _FEW - 1]
    else:
        for joker in range(len(JOKERS)):
            out[start + joker] = _squash(held[joker], 1)


@inlined
def write_mask(legal: int, out: NDArray[np.bool_]) -> None:
    for action in range(8):  # Every game has at least 9 actions, and a fixed count compiles to one copy.
        out[action] = _BITS[legal & 255, action]
    for action in range(8, len(out)):
        out[action] = legal >> action & 1


@inlined
def shown_banked(state: State, seat: int) -> int:
    # Without HALVE nothing can touch banked points, and leaving them out keeps that game small enough to solve.
    return int(state.banked[seat]) * (int(state.jokers_in_play) >> HALVE_JOKER & 1)

"""What a seat sees. The layout is part of `v0` and cannot change; docs/environments.md describes it."""

import numpy as np
from numpy.typing import NDArray

from .checks import whole_number
from .compiler import inlined
from .engine import BUST_WAYS, State, busts, dice_due, places_after, seat_after
from .rules import (
    AFTER_ROLL,
    BEFORE_ROLL,
    EXIT,
    HALVE_JOKER,
    JOKERS,
    MAX_PLAYERS,
    MAX_ROUNDS,
    MIN_PLAYERS,
    ODD_SUMS,
    OVER,
    REROLL_HIGH,
    REROLL_LOW,
    THROW,
)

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
_FIRST_DICE_FEATURE = TABLE_FEATURES.index("seen_3")
_POINTS_SCALE = 32


def feature_names(num_players: int = 2) -> tuple[str, ...]:
    """A name for each entry of the observation. `seat0` is the observer, `seat1` the seat after it."""
    players = whole_number("the number of players", num_players, MIN_PLAYERS, MAX_PLAYERS)
    return (*TABLE_FEATURES, *(f"seat{k}.{name}" for k in range(players) for name in SEAT_FEATURES))


def observation_size(num_players: int) -> int:
    return _TABLE_SIZE + num_players * _SEAT_SIZE


def _dice_features(seen: int, low: int, high: int) -> list[float]:
    def reroll_bust_chance(kept: int) -> float:
        return sum(busts(seen, kept + face) for face in range(1, 7)) / 6

    odds = [*(seen >> bit & 1 for bit in range(len(ODD_SUMS))), BUST_WAYS[seen] / 36]
    if not 0 < low <= high:
        return odds + [0] * 7
    roll = [low / 6, high / 6, (low + high) % 2 == 0, low == high, busts(seen, low + high)]
    return [*odds, *roll, reroll_bust_chance(high), reroll_bust_chance(low)]


# Looked up by the odd sums seen and the two dice.
_DICE_FEATURES = np.array(
    [[[_dice_features(seen, low, high) for high in range(7)] for low in range(7)] for seen in range(32)],
    np.float32,
)
_DICE_SIZE = _DICE_FEATURES.shape[-1]
_ROUNDS_LEFT = np.array([left / (left + 4) for left in range(MAX_ROUNDS)], np.float32)


@inlined
def squash(value: int, scale: int) -> np.float32:
    """Map a number smoothly into -1 to 1, and `scale` to a half."""
    return np.float32(value) / (abs(np.float32(value)) + np.float32(scale))


@inlined
def sign(value: int) -> int:
    return int(value > 0) - int(value < 0)


@inlined
def observe(state: State, observer: int, out: NDArray[np.float32]) -> None:
    """Fill `out` with what the observer sees."""
    players, phase = int(state.num_players), state.phase
    rounds_left = int(state.rounds) - 1 - int(state.round_number)
    total = int(state.low) + int(state.high)
    out[0] = phase == EXIT
    out[1] = phase == BEFORE_ROLL
    out[2] = phase == AFTER_ROLL
    out[3] = dice_due(state) / 2
    out[4] = int(state.rerolling == REROLL_HIGH) - int(state.rerolling == REROLL_LOW)
    out[5] = state.exit_locked
    out[6] = _ROUNDS_LEFT[rounds_left]
    out[7] = rounds_left == 0
    out[8] = squash(state.multiplier - 1, 4)
    out[9] = squash(total * int(state.multiplier) * (1 - total % 2), _POINTS_SCALE)
    out[10] = squash(int(state.stakes[observer]) * BUST_WAYS[state.odds_seen], 36 * 4)
    dice = _DICE_FEATURES[state.odds_seen, state.low, state.high]
    for index in range(_DICE_SIZE):
        out[_FIRST_DICE_FEATURE + index] = dice[index]

    best = runner_up = best_total = runner_up_total = 0
    for seat in range(players):
        score = int(state.scores[seat])
        with_stake = score + int(state.stakes[seat])
        best, runner_up = max(best, score), max(runner_up, min(best, score))
        best_total, runner_up_total = (
            max(best_total, with_stake),
            max(runner_up_total, min(best_total, with_stake)),
        )

    to_poll = int(state.to_poll) if phase < THROW or state.rerolling else 0
    opener = (int(state.round_number) + 1) % players if rounds_left else -1
    # Without HALVE nothing can touch banked points, and leaving them out keeps that game small enough to solve.
    show_banked = int(state.jokers_in_play) >> HALVE_JOKER & 1
    for places in range(players):
        seat = seat_after(state, observer, places)
        score, stake = int(state.scores[seat]), int(state.stakes[seat])
        lead = score - (runner_up if score == best else best)
        lead_if_all_bank = score + stake - (runner_up_total if score + stake == best_total else best_total)
        block = out[_TABLE_SIZE + places * _SEAT_SIZE :]
        block[0] = state.in_round[seat]
        block[1] = (seat == state.roller) & (phase != OVER)
        block[2] = (seat == state.polled) & (phase < THROW)
        block[3] = np.float32(max(to_poll - places_after(state, state.polled, seat), 0)) / np.float32(players)
        block[4] = seat == opener
        block[5] = squash(stake, _POINTS_SCALE)
        block[6] = squash(state.banked[seat] * show_banked, _POINTS_SCALE)
        block[7] = squash(lead, _POINTS_SCALE)
        block[8] = sign(lead)
        block[9] = squash(lead_if_all_bank, _POINTS_SCALE)
        block[10] = sign(lead_if_all_bank)
        block[11] = squash(lead + stake, _POINTS_SCALE)
        for joker in range(len(JOKERS)):
            block[12 + joker] = squash(state.jokers[seat, joker], 1)


@inlined
def write_mask(legal: int, out: NDArray[np.bool_]) -> None:
    for action in range(len(out)):
        out[action] = legal >> action & 1

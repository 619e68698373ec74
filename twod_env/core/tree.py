"""What a search needs of a position: its children, and a key that tells it from others."""

import numpy as np

from .compiler import batch_kernel, inlined
from .constants import OVER, THROW
from .dice import splitmix
from .engine import play, show_faces
from .observation import shown_banked
from .state import Doubles, Ints, State, States

Throw = tuple[tuple[int, ...], float]  # the faces, and their probability

_REROLLS: list[Throw] = [((face,), 1 / 6) for face in range(1, 7)]
_ROLLS: list[Throw] = [((low, high), (1 if low == high else 2) / 36) for low in range(1, 7) for high in range(low, 7)]
THROWS: tuple[list[Throw], ...] = ([], _REROLLS, _ROLLS)  # the distinct throws, by the number of dice due
_NUM_REROLLS = len(_REROLLS)
_NUM_ROLLS = len(_ROLLS)
OUTCOMES = _NUM_ROLLS + _NUM_REROLLS

# How many numbers of a position's key describe the table, and how many describe each seat.
_TABLE_KEY_SIZE = 3
_SEAT_KEY_SIZE = 5


@inlined
def outcome_of(state: State, first: int, second: int) -> int:
    """The number of the throw that is due, if it shows these faces: the 21 rolls of THROWS, and then the 6 rerolls."""
    if state.rerolling:
        return _NUM_ROLLS + first - 1
    low = min(first, second)
    high = max(first, second)
    rolls_with_a_lower_die = (low - 1) * (14 - low) // 2  # 6 + 5 + ..., with low - 1 terms
    return rolls_with_a_lower_die + high - low


@inlined
def count_children(state: State) -> int:
    """The number of distinct throws or legal actions in this position."""
    if state.phase == THROW:
        return _NUM_REROLLS if state.rerolling else _NUM_ROLLS
    count = 0
    uncounted = int(state.legal)
    while uncounted:
        count += 1
        uncounted &= uncounted - 1  # This clears the lowest bit.
    return count


@batch_kernel
def count_all_children(states: States, counts: Ints) -> None:
    for index in range(len(states)):
        counts[index] = count_children(states[index])


@batch_kernel
def expand_all(states: States, children: States, actions: Ints, chances: Doubles) -> None:
    """Write every child of every position, in the order of the actions or of THROWS.

    A child by a throw gets the action -1, and a child by an action gets the chance 1.
    """
    child = 0
    for index in range(len(states)):
        state = states[index]
        if state.phase == THROW:
            for low in range(1, 7):
                highest = low if state.rerolling else 6  # A reroll has no second die to vary.
                for high in range(low, highest + 1):
                    children[child] = state
                    show_faces(children[child], low, high)
                    actions[child] = -1
                    chances[child] = 1 / 6 if state.rerolling else (1 + (low != high)) / 36
                    child += 1
        action = 0
        while state.legal >> action:
            if state.legal >> action & 1:
                children[child] = state
                play(children[child], action)
                actions[child] = action
                chances[child] = 1.0
                child += 1
            action += 1


@inlined
def key_size(players: int) -> int:
    return _TABLE_KEY_SIZE + players * _SEAT_KEY_SIZE


@inlined
def write_key(state: State, key: Ints) -> None:
    """Fill `key` with all that bears on the rest of the game or shows in an observation, in `key_size` numbers.

    The key leaves out the count of throws, which only picks seeded dice, and what a closed window has left behind.
    """
    is_polling = state.phase < THROW or state.rerolling != 0
    polled = int(state.polled) if is_polling else 0
    to_poll = int(state.to_poll) if is_polling else 0
    roller = int(state.roller) if state.phase != OVER else 0
    rules = _pack_bytes(state.num_players, state.rounds, state.jokers_in_play, _variant_bits(state))
    progress = _pack_bytes(state.phase, state.round_number, state.odds_seen, state.in_round)
    roll = _pack_bytes(state.low, state.high, state.rerolling, state.exit_locked)
    key[0] = _pack_halves(rules, state.multiplier)
    key[1] = _pack_halves(progress, roll)
    key[2] = _pack_bytes(state.leaving, roller, polled, to_poll)
    for seat in range(int(state.num_players)):
        start = _TABLE_KEY_SIZE + seat * _SEAT_KEY_SIZE
        key[start] = state.scores[seat]
        key[start + 1] = _pack_halves(state.stakes[seat], shown_banked(state, seat))
        for pair in range(3):
            key[start + 2 + pair] = _pack_halves(state.jokers[seat, pair], state.jokers[seat, pair + 3])


@batch_kernel
def _write_keys(states: States, keys: Ints) -> None:
    for index in range(len(states)):
        write_key(states[index], keys[index])


def position_keys(states: States, players: int) -> Ints:
    """The key of each position, as a row. `write_key` says what a key holds."""
    keys = np.empty((len(states), key_size(players)), np.int64)
    _write_keys(states, keys)
    return keys


@inlined
def hash_of(state: State, key: Ints) -> int:
    """A 63-bit hash of the position's key, for a transposition table. The key is written into `key` on the way."""
    write_key(state, key)
    hashed = 0
    for index in range(len(key)):
        hashed ^= splitmix(key[index], index + 1)
    return hashed


@batch_kernel
def _write_hashes(states: States, key: Ints, hashes: Ints) -> None:
    for index in range(len(states)):
        hashes[index] = hash_of(states[index], key)


def position_hashes(states: States, players: int) -> Ints:
    hashes = np.empty(len(states), np.int64)
    _write_hashes(states, np.empty(key_size(players), np.int64), hashes)
    return hashes


@inlined
def _pack_bytes(first: int, second: int, third: int, fourth: int) -> int:
    return int(first) << 24 | int(second) << 16 | int(third) << 8 | int(fourth)


@inlined
def _pack_halves(upper: int, lower: int) -> int:
    return int(upper) << 32 | int(lower)


@inlined
def _variant_bits(state: State) -> int:
    """A bit for each variant. A key has one byte for these, so a ninth variant would need another."""
    bits = 0
    for is_on in (
        state.carry_jokers,
        state.eject_forfeits,
        state.halve_banked,
        state.keep_dice_on_even,
        state.lock_exit_after_any_joker,
        state.sealed_exits,
    ):
        bits = 2 * bits + int(is_on)
    return bits

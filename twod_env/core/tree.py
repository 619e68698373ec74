"""What a search needs of a position: its children, and a key that tells it from others."""

import numpy as np

from .compiler import batch_kernel, inlined
from .constants import OVER, THROW
from .dice import mix
from .engine import play, show_faces
from .observation import shown_banked
from .state import Doubles, Ints, State, States

# The distinct throws as (faces, probability), by the number of dice due.
THROWS: tuple[list[tuple[tuple[int, ...], float]], ...] = (
    [],
    [((face,), 1 / 6) for face in range(1, 7)],
    [((low, high), (1 if low == high else 2) / 36) for low in range(1, 7) for high in range(low, 7)],
)
OUTCOMES = len(THROWS[2]) + len(THROWS[1])


@inlined
def outcome_of(state: State, first: int, second: int) -> int:
    """The number of the throw that is due, if it shows these faces: the 21 rolls of THROWS, and then the 6 rerolls."""
    low, high = min(first, second), max(first, second)
    return 20 + first if state.rerolling else (low - 1) * (14 - low) // 2 + high - low


@inlined
def count_children(state: State) -> int:
    if state.phase == THROW:
        return 6 if state.rerolling else 21
    count, rest = 0, int(state.legal)
    while rest:
        count, rest = count + 1, rest & rest - 1
    return count


@batch_kernel
def count_all_children(states: States, counts: Ints) -> None:
    for index in range(len(states)):
        counts[index] = count_children(states[index])


@batch_kernel
def expand_all(states: States, children: States, actions: Ints, chances: Doubles) -> None:
    """Every child of every position, in the order of the actions or of THROWS."""
    child = 0
    for index in range(len(states)):
        state = states[index]
        if state.phase == THROW:
            for low in range(1, 7):
                for high in range(low, low + 1 if state.rerolling else 7):
                    children[child] = state
                    show_faces(children[child], low, high)
                    actions[child], chances[child] = -1, 1 / 6 if state.rerolling else (1 + (low != high)) / 36
                    child += 1
        action = 0
        while state.legal >> action:
            if state.legal >> action & 1:
                children[child] = state
                play(children[child], action)
                actions[child], chances[child] = action, 1.0
                child += 1
            action += 1


@inlined
def key_size(players: int) -> int:
    return 3 + 5 * players


@inlined
def write_key(state: State, key: Ints) -> None:
    """All that bears on the rest of the game or shows in an observation, in `key_size` numbers.

    It leaves out the count of throws, which only picks seeded dice, and what a closed window has left behind.
    """
    polling = state.phase < THROW or state.rerolling != 0
    key[0] = _bytes(state.num_players, state.rounds, state.jokers_in_play, _variants(state)) << 32 | int(
        state.multiplier
    )
    key[1] = _bytes(state.phase, state.round_number, state.odds_seen, state.in_round) << 32 | _bytes(
        state.low, state.high, state.rerolling, state.exit_locked
    )
    key[2] = _bytes(
        state.leaving, state.roller * (state.phase != OVER), state.polled * polling, state.to_poll * polling
    )
    for seat in range(int(state.num_players)):
        at = key_size(seat)
        key[at] = state.scores[seat]
        key[at + 1] = int(state.stakes[seat]) << 32 | shown_banked(state, seat)
        for pair in range(3):
            key[at + 2 + pair] = int(state.jokers[seat, pair]) << 32 | int(state.jokers[seat, pair + 3])


@batch_kernel
def _write_keys(states: States, keys: Ints) -> None:
    for index in range(len(states)):
        write_key(states[index], keys[index])


def position_keys(states: States, players: int) -> Ints:
    keys = np.empty((len(states), key_size(players)), np.int64)
    _write_keys(states, keys)
    return keys


@inlined
def hash_of(state: State, key: Ints) -> int:
    """63 bits of the position's key, for a transposition table. `key` is scratch."""
    write_key(state, key)
    hashed = 0
    for index in range(len(key)):
        hashed ^= mix(key[index], index + 1)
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
def _bytes(first: int, second: int, third: int, fourth: int) -> int:
    return int(first) << 24 | int(second) << 16 | int(third) << 8 | int(fourth)


@inlined
def _variants(state: State) -> int:
    bits = 0
    for chosen in (
        state.carry_jokers,
        state.eject_forfeits,
        state.halve_banked,
        state.keep_dice_on_even,
        state.lock_exit_after_any_joker,
        state.sealed_exits,
    ):
        bits = 2 * bits + int(chosen)
    return bits

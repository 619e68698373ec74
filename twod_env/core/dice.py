"""Keyed dice. A throw depends on the seed, game number, round, roll and reroll, and on nothing else."""

import numpy as np

from .compiler import inlined, kernel
from .constants import THROW
from .engine import play, show_faces, start_game
from .state import State

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@inlined
def mix(key: int, counter: int) -> int:
    """63 random bits: output `counter` of the SplitMix64 generator that starts at `key`."""
    # All uint64, and ufuncs where it overflows, so that it runs alike with the compiler off.
    bits = np.add(np.uint64(key), np.multiply(np.uint64(counter), _GOLDEN))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def subkey(key: int, counter: int) -> int:
    """`mix`, for calls from Python."""
    return mix(key, counter)


@inlined
def below(bits: int, bound: int) -> int:
    """A uniform number from 0 to bound - 1, for a bound up to 63."""
    return (bits >> 6) * bound >> 57


@inlined
def due_faces(state: State, key: int) -> tuple[int, int]:
    """The faces of the throw that is due in the game with this key."""
    reroll = int(state.rerolls) + 1 if state.rerolling else 0
    bits = mix(key, int(state.round_number) << 56 | int(state.rolls) << 28 | reroll)
    return below(bits, 6) + 1, below(bits, 36) - 6 * below(bits, 6) + 1


@inlined
def throw_keyed(state: State, key: int) -> None:
    first, second = due_faces(state, key)
    show_faces(state, first, second)


@inlined
def throw_while_due(state: State, key: int) -> None:
    while state.phase == THROW:
        throw_keyed(state, key)


@inlined
def deal(state: State, key: int) -> None:
    """Start a game and go on to its first decision. No game ends before that."""
    start_game(state)
    throw_while_due(state, key)


@inlined
def play_on(state: State, action: int, key: int) -> None:
    """Take a legal action and go on to the next decision or the end."""
    play(state, action)
    throw_while_due(state, key)

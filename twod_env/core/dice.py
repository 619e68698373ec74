"""Keyed dice. A throw depends on the seed, game number, round, roll and reroll, and on nothing else.

Each game has a key, a number made from the seed and the game's number. A throw is a hash of that key and of the
throw's position in the game, so there is no generator whose state must be kept.
"""

import numpy as np

from .compiler import inlined, kernel
from .constants import THROW
from .engine import play, show_faces, start_game
from .state import State

# The constants of SplitMix64.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


@inlined
def splitmix(key: int, counter: int) -> int:
    """63 random bits: output `counter` of the SplitMix64 generator that starts at `key`."""
    # All uint64, and ufuncs where it overflows, so that it runs alike with the compiler off.
    bits = np.add(np.uint64(key), np.multiply(np.uint64(counter), _GOLDEN))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def subkey(key: int, counter: int) -> int:
    """Derive a key from another, such as a game's key from its seed's. This is `splitmix`, compiled for Python."""
    return splitmix(key, counter)


@inlined
def uniform_below(bits: int, bound: int) -> int:
    """Turn 63 random bits into a uniform number from 0 to `bound` - 1, for a bound up to 63."""
    return ((bits >> 6) * bound) >> 57


@inlined
def due_faces(state: State, key: int) -> tuple[int, int]:
    """The faces of the throw that is due in the game with this key."""
    reroll = int(state.rerolls) + 1 if state.rerolling else 0
    throw_number = (int(state.round_number) << 56) | (int(state.rolls) << 28) | reroll
    bits = splitmix(key, throw_number)
    # The two dice are the digits, in base 6, of one number below 36.
    first = uniform_below(bits, 6)
    second = uniform_below(bits, 36) - 6 * first
    return first + 1, second + 1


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

"""A game as one record of fixed size, so that a batch of games is an array."""

from typing import Any, TypeAlias

import numba
import numpy as np
from numpy.typing import NDArray

from .compiler import IS_COMPILED, inlined, pointer_to
from .constants import JOKERS, MAX_PLAYERS, VARIANTS

_FIELDS = [
    # The rules travel with each game, so that a kernel needs nothing else.
    ("num_players", "i1"),
    ("rounds", "i1"),
    ("jokers_in_play", "i1"),  # a bit for each joker
    *((variant, "?") for variant in VARIANTS),
    ("phase", "i1"),
    ("round_number", "i1"),
    ("roller", "i1"),
    ("polled", "i1"),  # the seat that a window has reached
    ("to_poll", "i1"),  # how many seats, the polled seat included, must pass before the window closes
    ("odds_seen", "i1"),  # a bit for each odd sum
    ("low", "i1"),  # the dice, or 0 when none lie on the table
    ("high", "i1"),
    ("rerolling", "i1"),  # REROLL_LOW or REROLL_HIGH while that die is due, else 0
    ("exit_locked", "?"),  # the next turn skips its exit window
    ("leaving", "u1"),  # a bit for each seat that has answered BANK in the sealed window that is open
    # A bit for each seat that holds a joker for the window before a roll, or after it. These repeat what `jokers`
    # says, so that the many windows with nobody to ask are skipped at once.
    ("armed_before", "u1"),
    ("armed_after", "u1"),
    ("in_round", "i2"),  # a bit for each seat
    ("legal", "i4"),  # a bit for each action open to the seat to act; 0 if nobody is
    ("multiplier", "i4"),
    ("rolls", "i4"),  # in this round. With `rerolls` it numbers the throws, for keyed dice
    ("rerolls", "i4"),  # of this roll
    ("stakes", "i4", MAX_PLAYERS),
    ("banked", "i4", MAX_PLAYERS),  # in this round
    ("scores", "i8", MAX_PLAYERS),
    ("jokers", "i4", (MAX_PLAYERS, len(JOKERS))),
]
STATE = np.dtype((np.record, np.dtype(_FIELDS, align=True)))
State: TypeAlias = Any  # one record of the dtype STATE
States: TypeAlias = NDArray[Any]

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]


def copy_of(states: States) -> States:
    # Through bytes, because NumPy takes microseconds to plan the copy of a record.
    return np.frombuffer(bytearray(states.tobytes()), STATE)


def handle_of(states: States) -> Any:
    """A handle by which a kernel reaches the first of these states. The caller must keep the array alive.

    The handle is an address, since Numba takes longer to check an array's type than to play a move.
    """
    return states.ctypes.data if IS_COMPILED else states


@inlined
def state_at(handle: Any) -> State:
    """The state that a handle from `handle_of` points to."""
    return numba.carray(pointer_to(handle), 1, STATE)[0] if IS_COMPILED else handle[0]

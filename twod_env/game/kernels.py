"""The compiled steps of a single `Game`. They check nothing.

Each kernel takes a handle from `core.state.handle_of`. A kernel that changes the game returns the game's new status:
one number that holds all that Python asks between moves, because reading the fields one by one costs more than a move.
`STATUSES[status]` unpacks that number.
"""

from typing import Any

from ..core import THROW, Floats, State, inlined, kernel, observe, play, show_faces, throw_while_due
from ..core.engine import dice_due
from ..core.state import state_at

# From its lowest bit, a status has 2 bits for the dice due, 3 for the seat to act, and one for each legal action.
_SEAT_SHIFT = 2
_LEGAL_SHIFT = 5

# The seat to act, the dice due and the legal actions. A plain tuple unpacks faster than a named one.
Status = tuple[int | None, int, tuple[int, ...]]


class _StatusCache(dict[int, Status]):
    """Unpacks each status the first time that it is looked up, and keeps the result."""

    def __missing__(self, status: int) -> Status:
        num_dice = status & 0b11
        seat = (status >> _SEAT_SHIFT) & 0b111
        legal_bits = status >> _LEGAL_SHIFT
        legal = tuple(action for action in range(legal_bits.bit_length()) if (legal_bits >> action) & 1)
        self[status] = (seat if legal else None, num_dice, legal)
        return self[status]


STATUSES = _StatusCache()


@inlined
def _packed_status(state: State) -> int:
    seat = int(state.polled) if state.phase < THROW else 0
    return (int(state.legal) << _LEGAL_SHIFT) | (seat << _SEAT_SHIFT) | dice_due(state)


@kernel
def status_at(handle: Any) -> int:
    return _packed_status(state_at(handle))


@kernel
def play_at(handle: Any, action: int) -> int:
    state = state_at(handle)
    play(state, action)
    return _packed_status(state)


@kernel
def throw_at(handle: Any, first: int, second: int) -> int:
    state = state_at(handle)
    show_faces(state, first, second)
    return _packed_status(state)


@kernel
def play_keyed_at(handle: Any, action: int, key: int) -> int:
    """Take the action unless it is negative, and then throw the dice of this key while any are due."""
    state = state_at(handle)
    if action >= 0:
        play(state, action)
    throw_while_due(state, key)
    return _packed_status(state)


@kernel
def observe_at(handle: Any, seat: int, out: Floats) -> None:
    observe(state_at(handle), seat, out)

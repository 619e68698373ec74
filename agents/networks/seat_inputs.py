"""The inputs of the `seats` network: an observation, taken apart by seat, with some features worked out from it.

Saved policies depend on these inputs and their order. Every array here has the batch as its last axis, because the
many small operations then take a fraction of the time.
"""

from types import ModuleType
from typing import Any

import numpy as np

from twod_env.core import JOKERS, POINTS_SCALE, SEAT_FEATURES, TABLE_FEATURES

Array = Any  # An array of NumPy, torch or JAX.

TABLE_SIZE = len(TABLE_FEATURES)
_SEAT_SIZE = len(SEAT_FEATURES)

_LOW_DIE = TABLE_FEATURES.index("low_die")
_ROLL_IS_DOUBLE = TABLE_FEATURES.index("roll_is_double")
_ROLL_BUSTS = TABLE_FEATURES.index("roll_busts")
_IN_ROUND = SEAT_FEATURES.index("in_round")
_IS_ROLLER = SEAT_FEATURES.index("is_roller")
_FIRST_JOKER = SEAT_FEATURES.index(f"{JOKERS[0]}_jokers")  # The counts of jokers are a seat's last features.
_POINTS = [SEAT_FEATURES.index(name) for name in ("stake", "lead", "lead_if_all_bank", "lead_if_others_bust")]

_EXTRA_POINTS_SCALES = (4, 256)  # One tells small numbers of points apart, and the other large ones.
_FACES = [[1], [2], [3], [4], [5], [6]]

# How many inputs the encoder has for each seat, in the order in which `seat_inputs` joins them.
ENCODER_INPUTS = (
    _SEAT_SIZE
    + len(_POINTS) * len(_EXTRA_POINTS_SCALES)  # the rescaled points
    + 2 * len(JOKERS)  # the jokers after the roll
    + 1  # whether the seat would bust
    + 4  # the seat's position
    + TABLE_SIZE
)


def seat_inputs(observations: Array, xp: ModuleType) -> tuple[Array, Array]:
    """Return the table's features, TABLE_SIZE x batch, and the encoder's inputs, ENCODER_INPUTS x seats x batch."""
    batch, size = observations.shape
    players = (size - TABLE_SIZE) // _SEAT_SIZE
    features = observations.T.flatten().reshape(size, batch)  # Flattening copies, so the batch is last in memory too.
    table = features[:TABLE_SIZE]
    seats = features[TABLE_SIZE:].reshape(players, _SEAT_SIZE, batch).swapaxes(0, 1)

    rescaled_points = _rescaled_points(seats)
    jokers = _jokers_after_roll(table, seats, xp)
    would_bust = seats[_IN_ROUND][None] * table[_ROLL_BUSTS]
    positions = _constant(_seat_positions(players), observations, xp)
    positions = xp.broadcast_to(positions, (len(positions), players, batch))
    table_for_each_seat = xp.broadcast_to(table[:, None], (TABLE_SIZE, players, batch))
    return table, xp.concatenate([seats, *rescaled_points, *jokers, would_bust, positions, table_for_each_seat])


def _rescaled_points(seats: Array) -> list[Array]:
    """An observation shows p points as p / (|p| + POINTS_SCALE). Return the same with each of the extra scales."""
    points = seats[_POINTS, :]
    magnitude = abs(points)
    return [points / (magnitude + (1 - magnitude) * (scale / POINTS_SCALE)) for scale in _EXTRA_POINTS_SCALES]


def _jokers_after_roll(table: Array, seats: Array, xp: ModuleType) -> list[Array]:
    """Return what each seat will hold of each joker if the roll stands: whether it has one, and up to two more."""
    faces = _constant(_FACES, table, xp)
    low_die_one_hot = (1 - abs(6 * table[_LOW_DIE] - faces)).clip(min=0)
    observed = seats[_FIRST_JOKER:]  # An observation shows a count of n as n / (n + 1).
    held = observed / (1 - observed.clip(max=0.9))
    earned = low_die_one_hot * (table[_ROLL_IS_DOUBLE] * seats[_IS_ROLLER])
    counts = held + earned
    return [counts.clip(max=1), (counts - 1).clip(min=0, max=2)]


def _seat_positions(players: int) -> Array:
    """Return 4 x seats: whether a seat is the observer, whether it is next, how far round it is, and 2 / players."""
    return np.transpose([[seat == 0, seat == 1, seat / players, 2 / players] for seat in range(players)])


def _constant(matrix: Any, neighbour: Array, xp: ModuleType) -> Array:
    """Return `matrix` as an array of `xp` on the device of `neighbour`, with a last axis of 1 for the batch."""
    device = getattr(neighbour, "device", None)  # JAX's traced arrays have no device.
    return xp.asarray(np.array(matrix, np.float32)[:, :, None], device=device)

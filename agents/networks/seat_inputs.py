"""The inputs of the `seats` network: an observation, taken apart by seat, with some features worked out from it.

Saved policies depend on these inputs and their order. Every array here has the batch as its last axis, because the
many small operations then take a fraction of the time. seat_kernels.py has a compiled copy, for training on the CPU.
"""

from types import ModuleType
from typing import Any

import numpy as np

from twod_env.core import JOKERS, POINTS_SCALE

from .seat_kernels import (
    EXTRA_POINTS_SCALES,
    FIRST_JOKER,
    IN_ROUND,
    IS_ROLLER,
    LOW_DIE,
    POINTS,
    ROLL_BUSTS,
    ROLL_IS_DOUBLE,
    SEAT_SIZE,
    TABLE_SIZE,
)

Array = Any  # An array of NumPy, torch or JAX.

_FACES = 6

# How many inputs the encoder has for each seat, in the order in which `seat_inputs` joins them.
ENCODER_INPUTS = (
    SEAT_SIZE
    + len(POINTS) * len(EXTRA_POINTS_SCALES)  # the rescaled points
    + 2 * len(JOKERS)  # the jokers after the roll
    + 1  # whether the seat would bust
    + 4  # the seat's position
    + TABLE_SIZE
)


def seat_inputs(observations: Array, xp: ModuleType) -> tuple[Array, Array]:
    """Return the table's features, TABLE_SIZE x batch, and the encoder's inputs, ENCODER_INPUTS x seats x batch."""
    batch, size = observations.shape
    players = (size - TABLE_SIZE) // SEAT_SIZE
    features = observations.T.flatten().reshape(size, batch)  # Flattening copies, so the batch is last in memory too.
    table = features[:TABLE_SIZE]
    seats = features[TABLE_SIZE:].reshape(players, SEAT_SIZE, batch).swapaxes(0, 1)

    rescaled_points = _rescaled_points(seats, xp)
    jokers = _jokers_after_roll(table, seats, xp)
    would_bust = seats[IN_ROUND][None] * table[ROLL_BUSTS]
    positions = _seat_positions(players, observations, xp)
    positions = xp.broadcast_to(positions[:, :, None], (len(positions), players, batch))
    table_for_each_seat = xp.broadcast_to(table[:, None], (TABLE_SIZE, players, batch))
    return table, xp.concatenate([seats, *rescaled_points, *jokers, would_bust, positions, table_for_each_seat])


def _rescaled_points(seats: Array, xp: ModuleType) -> list[Array]:
    """An observation shows p points as p / (|p| + POINTS_SCALE). Return the same with each of the extra scales."""
    points = xp.stack([seats[feature] for feature in POINTS])  # Indexing by a list would copy the list to the device.
    magnitude = abs(points)
    return [points / (magnitude + (1 - magnitude) * (scale / POINTS_SCALE)) for scale in EXTRA_POINTS_SCALES]


def _jokers_after_roll(table: Array, seats: Array, xp: ModuleType) -> list[Array]:
    """Return what each seat will hold of each joker if the roll stands: whether it has one, and up to two more."""
    faces = _numbers(1, _FACES + 1, table, xp)[:, None, None]
    low_die_one_hot = (1 - abs(6 * table[LOW_DIE] - faces)).clip(min=0)
    observed = seats[FIRST_JOKER:]  # An observation shows a count of n as n / (n + 1).
    held = observed / (1 - observed.clip(max=0.9))
    earned = low_die_one_hot * (table[ROLL_IS_DOUBLE] * seats[IS_ROLLER])
    counts = held + earned
    return [counts.clip(max=1), (counts - 1).clip(min=0, max=2)]


def _seat_positions(players: int, neighbour: Array, xp: ModuleType) -> Array:
    """Return 4 x seats: whether a seat is the observer, whether it is next, how far round it is, and 2 / players."""
    seats = _numbers(0, players, neighbour, xp)
    return xp.stack([seats == 0, seats == 1, seats / players, xp.full_like(seats, 2 / players)])


def _numbers(start: int, stop: int, neighbour: Array, xp: ModuleType) -> Array:
    """Return the whole numbers from `start` to before `stop` as float32, to compute with the array `neighbour`."""
    if xp.__name__ == "torch":  # The device makes them itself, since a copy from the host would wait for the device.
        return xp.arange(start, stop, dtype=xp.float32, device=neighbour.device)
    return np.arange(start, stop, dtype=np.float32)  # JAX compiles an array of NumPy's in as a constant.

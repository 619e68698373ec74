"""From a user's seed to the keys of the dice and of all else that is random."""

import enum

import numpy as np

from ..checks import whole_number
from ..core.dice import subkey


class Stream(enum.IntEnum):
    """The uses of one seed, which must not share random numbers."""

    DICE = 0
    SEATS = 1
    AGENTS = 2
    TRAINING = 3
    CURVE = 4
    BENCHMARK = 5
    GLOBAL = 6  # the generators of Python, NumPy and torch, during training


def root_key(seed: int | None, stream: Stream, *path: int) -> int:
    """A 63-bit key for one use of a seed. Without a seed the key comes from the operating system.

    Each `path` of further numbers, such as an agent's index, gives an independent key.
    """
    entropy = None if seed is None else whole_number("the seed", seed, 0)
    sequence = np.random.SeedSequence(entropy, spawn_key=(int(stream), *path))
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1


def game_key(seed: int | None, game_number: int) -> int:
    """The key of the dice in one game of a seed."""
    return subkey(root_key(seed, Stream.DICE), game_number)

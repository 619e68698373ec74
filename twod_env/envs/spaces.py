"""The observation space and the action masks."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from ..game import Rules, feature_names


def observation_box(rules: Rules, *batch_shape: int, history: int = 0) -> spaces.Space[Any]:
    """The space of one observation, or of a batch of this shape.

    Its attribute `twod_rules` has the rules as plain data, and `twod_history` the length of the history.
    stable-baselines3 keeps a space's attributes as text in its .zip, so both can be read from a saved model without
    unpickling it.
    """
    names = feature_names(rules.num_players, history)
    can_be_negative = [".lead" in name or name == "rerolling" for name in names]
    low = np.where(can_be_negative, -1, 0).astype(np.float32)
    low = np.tile(low, (*batch_shape, 1))
    box: Any = spaces.Box(low, np.ones_like(low), dtype=np.float32)
    box.twod_rules = rules.to_dict()
    box.twod_history = history
    return box


@functools.cache
def mask_of(legal_actions: tuple[int, ...], num_actions: int) -> NDArray[np.int8]:
    """The int8 mask that allows these actions. The array is cached, so copy it before handing it out."""
    return np.isin(np.arange(num_actions), legal_actions).astype(np.int8)

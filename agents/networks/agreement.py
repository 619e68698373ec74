"""Checks that two forms of one network, such as a torch module and its saved file, give the same outputs."""

import functools

import numpy as np

from twod_env import BatchEnv, Rules
from twod_env.core import Floats

PROBE_COUNT = 23  # This differs from every count of seats, actions and outcomes, so that a swapped axis shows.
_PROBE_MOVES = 30
_TOLERANCE = 1e-3


@functools.cache
def probe_observations(rules: Rules, history: int = 0) -> Floats:
    """Return PROBE_COUNT observations from random play to compare networks on. They are the same on every call."""
    env = BatchEnv(PROBE_COUNT, seed=0, history=history, rules=rules)
    random = np.random.default_rng(0)
    step = env.reset()
    for _ in range(_PROBE_MOVES):
        draws = random.random(step.action_masks.shape)
        legal_actions = (draws * step.action_masks).argmax(axis=1)
        step = env.step(legal_actions)
    return step.observations


def agree(actual: Floats, expected: Floats) -> bool:
    """Return whether two arrays have the same shape and the same elements, apart from rounding."""
    if actual.shape != expected.shape:
        return False
    # With the mean or the maximum here, one huge logit would hide a change in all the others.
    typical_size = float(np.median(abs(expected)))
    return np.allclose(actual, expected, rtol=_TOLERANCE, atol=_TOLERANCE * typical_size + 1e-6)

"""Checking that two forms of one network give the same outputs."""

import functools

import numpy as np

from twod_env import BatchEnv, Rules
from twod_env.core import Floats

PROBE_COUNT = 23  # No count of seats, actions or outcomes, so that a swapped axis shows.


@functools.cache
def probe_observations(rules: Rules) -> Floats:
    """Some positions of random play, on which two forms of one network must agree."""
    env, random = BatchEnv(PROBE_COUNT, rules=rules), np.random.default_rng(0)
    step = env.reset()
    for _ in range(30):
        step = env.step((random.random(step.action_masks.shape) * step.action_masks).argmax(axis=1))
    return step.observations


def agree(one: Floats, other: Floats) -> bool:
    """Element by element, but for rounding. That is measured by a typical element, which no huge one can sway."""
    return one.shape == other.shape and np.allclose(one, other, 1e-3, 1e-3 * float(np.median(abs(other))) + 1e-6)

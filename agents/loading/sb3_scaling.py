"""Refusing a stable-baselines3 model that was trained on scaled observations.

Such a model would play nonsense on the game's own observations. It does not keep the statistics of the scaling, but its
observation space and the last observations that it saw show whether there was any.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twod_env import InputError, feature_names
from twod_env.envs import observation_box

from ..players.policy import PortablePolicy
from .sb3_policy import USE_A_FUNCTION

WAS_SCALED = (
    "it was trained on scaled observations, as VecNormalize or a wrapper gives, and we cannot scale them alike. "
    f"{USE_A_FUNCTION}: act = lambda observations, masks: "
    "model.predict(vec_normalize.normalize_obs(observations), action_masks=masks, deterministic=True)[0]"
)


class Bounds(NamedTuple):
    """The lowest and the highest value of each feature in an observation space."""

    low: NDArray[Any]
    high: NDArray[Any]


def refuse_if_scaled(
    policy: PortablePolicy,
    bounds: Bounds | None,
    last_observations: NDArray[Any] | None,
    original_observations: NDArray[Any] | None,
) -> None:
    """Raise `InputError` if the model's observations were scaled. An argument is None if the model does not show it.

    Args:
        bounds: The bounds of the model's observation space.
        last_observations: The model's `_last_obs`, which is what its network saw last. Loading a model with an
            environment clears it.
        original_observations: The model's `_last_original_obs`, which is the same before VecNormalize scaled it. DQN
            sets it even without VecNormalize.
    """
    observations = last_observations
    if observations is None and original_observations is not None:
        is_dqn = policy.greedy
        if not is_dqn:
            raise InputError(
                f"it was trained behind VecNormalize, and no longer shows what that scaled. {USE_A_FUNCTION}"
            )
        observations = original_observations
    if observations is not None and not look_unscaled(np.asarray(observations)):
        raise InputError(WAS_SCALED)

    if bounds is None or _are_the_games_bounds(bounds, policy):
        return
    # Wider bounds do no harm, if the observations have shown that nothing was scaled to fill them.
    if observations is None or not _are_one_wider_range(bounds):
        raise InputError(f"its observation space is not the game's, so {WAS_SCALED}")


def look_unscaled(observations: NDArray[Any]) -> bool:
    """Whether a batch of observations could have come straight from the game, at a decision."""
    window_flags = observations[:, :3]
    one_window_is_open = (np.sort(window_flags) == [0, 0, 1]).all()
    if not one_window_is_open:
        return False
    is_in_range = abs(observations).max() <= 1
    if not is_in_range:
        return False
    features = dict(zip(feature_names(), observations.T, strict=False))
    a_die_is_due = features["rerolling"].any()
    lead_is_a_sign = np.isin(features["seat0.lead_sign"], (-1, 0, 1)).all()
    return bool(lead_is_a_sign and not a_die_is_due)


def _are_the_games_bounds(bounds: Bounds, policy: PortablePolicy) -> bool:
    space: Any = observation_box(policy.rules, history=policy.history)
    return np.array_equal(bounds.low, space.low) and np.array_equal(bounds.high, space.high)


def _are_one_wider_range(bounds: Bounds) -> bool:
    """Whether every feature has the same range, and that range takes in -1 to 1."""
    spreads = np.ptp(np.nan_to_num(bounds), axis=1)
    return bool(not spreads.any() and bounds.low[0] <= -1 and bounds.high[0] >= 1)

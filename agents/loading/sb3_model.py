"""Copying the policy out of a live model of MaskablePPO, PPO, A2C or DQN."""

from typing import Any

from twod_env import InputError
from twod_env.core import Floats
from twod_env.extras import need_extra

from ..networks.agreement import agree, probe_observations
from ..players.policy import PortablePolicy
from .sb3_policy import (
    USE_A_FUNCTION,
    check_can_be_rebuilt,
    history_of_space,
    policy_of_state_dict,
    refuse_if_recurrent,
    with_training_facts,
)
from .sb3_scaling import WAS_SCALED, Bounds, refuse_if_scaled


def is_sb3_model(source: object) -> bool:
    """Whether this is a model of stable-baselines3, to which the user has not added a way of playing of their own."""
    # The classes are compared by name, so that stable-baselines3 need not be imported or installed.
    ancestors = {(ancestor.__module__, ancestor.__name__) for ancestor in type(source).__mro__}
    is_model = ("stable_baselines3.common.base_class", "BaseAlgorithm") in ancestors
    plays_by_itself = hasattr(source, "act") or hasattr(source, "choose") or callable(source)
    return is_model and not plays_by_itself


def policy_of_model(model: Any) -> PortablePolicy:
    """A copy of the model's policy as it is now.

    The network itself is inspected, since the model's `policy_kwargs` may have been changed after it was built.
    """
    sb3_policy = model.policy
    refuse_if_recurrent(sb3_policy.state_dict())
    policy_module = type(sb3_policy).__module__
    check_can_be_rebuilt(policy_module, _extractor_name(sb3_policy))
    space_attributes = vars(model.observation_space)
    history = history_of_space(space_attributes)
    policy = policy_of_state_dict(sb3_policy.state_dict(), _activation_name(sb3_policy), history)
    _refuse_if_model_was_scaled(model, policy)
    _check_same_logits(sb3_policy, policy)
    return with_training_facts(policy, policy_module, space_attributes, model.num_timesteps)


def _extractor_name(sb3_policy: Any) -> str:
    """The name of the class of the policy's features extractor, or "" if it has none."""
    for module in sb3_policy.modules():
        # A network that owns an extractor has `features_dim` too.
        if hasattr(module, "features_dim") and not hasattr(module, "features_extractor"):
            return type(module).__name__
    return ""


def _activation_name(sb3_policy: Any) -> str:
    is_dqn = hasattr(sb3_policy, "q_net")
    layers = sb3_policy.q_net.q_net if is_dqn else sb3_policy.mlp_extractor.policy_net
    if len(layers) <= 1:  # Without a hidden layer, any activation will do.
        return "Tanh"
    return type(layers[1]).__name__


def _refuse_if_model_was_scaled(model: Any, policy: PortablePolicy) -> None:
    vec_normalize = model.get_vec_normalize_env()
    if vec_normalize is None:
        original_observations = getattr(model, "_last_original_obs", None)
    elif vec_normalize.norm_obs:
        raise InputError(WAS_SCALED)
    else:  # Only the rewards are scaled, so the original observations are no sign of anything.
        original_observations = None
    space = model.observation_space
    last_observations = getattr(model, "_last_obs", None)
    refuse_if_scaled(policy, Bounds(space.low, space.high), last_observations, original_observations)


def _check_same_logits(sb3_policy: Any, policy: PortablePolicy) -> None:
    """Refuse a copy that does not give the logits of the original on some sample observations."""
    torch = need_extra("train", "torch")
    observations = probe_observations(policy.rules, policy.history)
    with torch.no_grad():
        inputs = torch.tensor(observations, device=sb3_policy.device)
        if policy.greedy:
            sb3_logits = sb3_policy.q_net(inputs)
        else:
            sb3_logits = sb3_policy.get_distribution(inputs).distribution.logits
    original_logits = sb3_logits.cpu().numpy()
    copied_logits = policy.logits(observations)
    if not agree(_centred(copied_logits), _centred(original_logits)):
        raise InputError(f"a plain MlpPolicy with its weights does not play as it does. {USE_A_FUNCTION}")


def _centred(logits: Floats) -> Floats:
    """The logits less each row's mean. torch shifts the logits of a distribution, which changes no probability."""
    return logits - logits.mean(axis=1, keepdims=True)

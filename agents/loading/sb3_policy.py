"""Rebuilding the MlpPolicy of stable-baselines3 as one of our policies. A saved zip and a live model share this."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS
from twod_env.game import checked_history, feature_count

from ..players.policy import PortablePolicy
from ..storage.layers import Layers, Tensors, layers_of

_MASKABLE_MODULE = "sb3_contrib.common.maskable.policies"
# The modules whose MlpPolicy can be rebuilt, each with the activation that its policy has by default.
DEFAULT_ACTIVATIONS = {
    _MASKABLE_MODULE: "Tanh",  # MaskablePPO
    "stable_baselines3.common.policies": "Tanh",  # PPO and A2C
    "stable_baselines3.dqn.policies": "ReLU",  # DQN
}
# The way out for a model without a memory that cannot be rebuilt.
USE_A_FUNCTION = "Name a function as file.py:act in its place"

# The keys that the state dict of a plain MlpPolicy has.
_ACTOR_CRITIC_KEY = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|action_net|value_net)\.(weight|bias)")
_DQN_KEY = re.compile(r"q_net(_target)?\.q_net\.\d+\.(weight|bias)")


def refuse_if_recurrent(state_dict: object) -> None:
    """Refuse a RecurrentPPO, whatever the class of its policy. A function could not play one either."""
    if isinstance(state_dict, Mapping) and "lstm_actor.weight_ih_l0" in state_dict:
        raise InputError(
            "it is a RecurrentPPO, which needs a memory of each game. Give an agent of your own in its place, as "
            "file.py:MyAgent, whose act(games) keeps an LSTM state for each of games.ids and each seat, and whose "
            "game_over(positions) drops it"
        )


def check_can_be_rebuilt(policy_module: object, extractor_name: str) -> None:
    """Refuse a policy class or a features extractor that is not the stock one.

    Every other option of a stock policy either shows in its weights, or matters only in training.
    """
    if not isinstance(policy_module, str) or policy_module not in DEFAULT_ACTIVATIONS:
        raise InputError(
            f"its policy comes from {brief(policy_module)}, and only the MlpPolicy of MaskablePPO, PPO, A2C and DQN "
            f"can be rebuilt. {USE_A_FUNCTION}"
        )
    if extractor_name != "FlattenExtractor":
        raise InputError(
            f"its features extractor {brief(extractor_name)} cannot be rebuilt without running its code. "
            f"{USE_A_FUNCTION}"
        )


def history_of_space(space_attributes: Mapping[str, Any]) -> int:
    """The history that a model was trained with, from the attributes of its observation space."""
    return checked_history(space_attributes.get("twod_history", 0))


def policy_of_state_dict(state_dict: Any, activation: str, history: int = 0) -> PortablePolicy:
    """The policy with the weights of an MlpPolicy. It has the default rules for its number of players."""
    try:
        is_dqn = any(_DQN_KEY.fullmatch(key) for key in state_dict)
        _check_keys(state_dict, _DQN_KEY if is_dqn else _ACTOR_CRITIC_KEY)
        # torch keeps a weight as outputs x inputs, and we keep it as inputs x outputs.
        tensors = {key: tensor.detach().cpu().numpy().T for key, tensor in state_dict.items()}
        layers = _dqn_layers(tensors) if is_dqn else _actor_critic_layers(tensors)
        first_weight, _ = layers["actor"][0]
        input_size = len(first_weight)
    except (KeyError, IndexError, TypeError, AttributeError):
        raise InputError("its weights are not those of an MlpPolicy") from None
    rules = Rules(_players_observed_by(input_size, history))
    return PortablePolicy(layers=layers, activation=activation, rules=rules, greedy=is_dqn, history=history)


def _check_keys(state_dict: Any, known_key: re.Pattern[str]) -> None:
    for key in state_dict:
        if not known_key.fullmatch(key):
            raise InputError(f"its layer {key} is no part of a plain MlpPolicy")


def _dqn_layers(tensors: Tensors) -> dict[str, Layers]:
    return {"actor": layers_of(tensors, _linear_names(tensors, "q_net.q_net"))}


def _actor_critic_layers(tensors: Tensors) -> dict[str, Layers]:
    actor_names = [*_linear_names(tensors, "mlp_extractor.policy_net"), "action_net"]
    critic_names = [*_linear_names(tensors, "mlp_extractor.value_net"), "value_net"]
    return {"actor": layers_of(tensors, actor_names), "critic": layers_of(tensors, critic_names)}


def _linear_names(tensors: Tensors, sequential: str) -> list[str]:
    """The names of the linear layers in a `Sequential`. They have the even numbers, and the activations the odd."""
    tensor_count = sum(key.startswith(f"{sequential}.") for key in tensors)
    layer_count = tensor_count // 2  # a weight and a bias each
    return [f"{sequential}.{2 * index}" for index in range(layer_count)]


def _players_observed_by(input_size: int, history: int) -> int:
    """The number of players whose observation, with this history, has this many features."""
    for players in range(MIN_PLAYERS, MAX_PLAYERS + 1):
        if feature_count(players, history) == input_size:
            return players
    raise InputError(f"it was trained on another environment, with {input_size} features")


def with_training_facts(
    policy: PortablePolicy, policy_module: str, space_attributes: Mapping[str, Any], steps: object
) -> PortablePolicy:
    """The policy with what its model tells of its training: the rules, whether it had action masks, and the steps.

    Args:
        space_attributes: The attributes of the model's observation space, where our environments leave their rules.
    """
    knows_its_rules = "twod_rules" in space_attributes
    rules = Rules.from_dict(space_attributes["twod_rules"]) if knows_its_rules else policy.rules
    training = {"steps": steps, "rules_unknown": not knows_its_rules}
    return dataclasses.replace(policy, rules=rules, masked=policy_module == _MASKABLE_MODULE, training=training)

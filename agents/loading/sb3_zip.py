"""Reading a `.zip` that MaskablePPO, PPO, A2C or DQN saved, without running any of the code in it.

The zip's member `policy.pth` has the weights. Its member `data` is JSON, with the model's attributes. An attribute that
is no JSON is there as a pickle, which we never run, and as text, which we read.
"""

import base64
import pickletools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import InputError
from twod_env.game import feature_count
from twod_env.records import parse_json

from ..players.policy import PortablePolicy
from ..storage.run_folder import POLICY_MEMBER
from ..storage.weight_files import read_checkpoint, read_members, read_tensors, unpack_weights
from .sb3_policy import (
    DEFAULT_ACTIVATIONS,
    check_can_be_rebuilt,
    history_of_space,
    policy_of_state_dict,
    refuse_if_recurrent,
    with_training_facts,
)
from .sb3_scaling import Bounds, look_unscaled, refuse_if_scaled


def policy_of_zip(path: Path) -> PortablePolicy:
    """The policy in a zip. A zip that one of our runs wrote holds a policy file, and any other is rebuilt."""
    members = read_members(read_checkpoint(path))
    if POLICY_MEMBER in members:
        tensors, metadata = unpack_weights(members[POLICY_MEMBER])
        return PortablePolicy.from_weights(tensors, metadata)
    return _rebuild_policy(members)


def _rebuild_policy(members: Mapping[str, bytes]) -> PortablePolicy:
    try:
        attributes = parse_json(members["data"], "its data")
        policy_module = attributes["policy_class"]["__module__"]
        policy_kwargs = dict(attributes["policy_kwargs"])
        saved_weights = members["policy.pth"]
        space_attributes = dict(attributes["observation_space"])
    except (KeyError, TypeError, ValueError):
        raise InputError("it is not a stable-baselines3 checkpoint") from None

    state_dict = read_tensors(saved_weights)
    refuse_if_recurrent(state_dict)
    extractor = policy_kwargs.get("features_extractor_class", "FlattenExtractor")
    check_can_be_rebuilt(policy_module, _class_name(extractor, "stable_baselines3.common.torch_layers"))
    activation = policy_kwargs.get("activation_fn", DEFAULT_ACTIVATIONS[policy_module])
    activation_name = _class_name(activation, "torch.nn.modules.activation")
    policy = policy_of_state_dict(state_dict, activation_name, history_of_space(space_attributes))

    num_features = feature_count(policy.rules.num_players, policy.history)
    refuse_if_scaled(
        policy,
        _saved_bounds(space_attributes),
        last_observations=_saved_observations(attributes, "_last_obs", num_features),
        original_observations=_saved_observations(attributes, "_last_original_obs", num_features),
    )
    return with_training_facts(policy, policy_module, space_attributes, attributes.get("num_timesteps"))


def _class_name(saved_class: object, stock_module: str) -> str:
    """The bare name in the text "<class 'module.Name'>", if the module is the stock one. Otherwise the whole text."""
    text = str(saved_class)
    stock_class = re.fullmatch(rf"<class '{re.escape(stock_module)}\.(\w+)'>", text)
    return text if stock_class is None else stock_class[1]


def _saved_bounds(space_attributes: Mapping[str, Any]) -> Bounds | None:
    """The bounds of the observation space, which are saved as printed arrays. None if they cannot be read."""
    try:
        return Bounds(_parse_array(space_attributes["low"]), _parse_array(space_attributes["high"]))
    except (KeyError, TypeError, ValueError, AttributeError):
        return None


def _parse_array(printed: str) -> NDArray[Any]:
    return np.array(printed.strip("[]").split(), float)


def _saved_observations(attributes: Mapping[str, Any], name: str, num_features: int) -> NDArray[Any] | None:
    """The batch of observations in a pickled attribute. None if there is none, or if it cannot be read."""
    try:
        pickled = base64.b64decode(attributes[name][":serialized:"])
        return _as_observations(_array_bytes_in(pickled), num_features)
    except (KeyError, TypeError, ValueError):
        return None


def _array_bytes_in(pickled: bytes) -> bytes | bytearray:
    """The numbers of a pickled array, which are the longest string of bytes in the pickle. The pickle is not run."""
    arguments = [argument for _, argument, _ in pickletools.genops(pickled)]
    byte_strings = [argument for argument in arguments if isinstance(argument, bytes | bytearray)]
    return max(byte_strings, key=len)


def _as_observations(numbers: bytes | bytearray, num_features: int) -> NDArray[Any]:
    """Read the bytes as float32, or as float64 if they fit that and are no observations of the game as float32.

    The number of rows cannot tell the type, since the saved `n_envs` may be that of a later environment.
    """
    as_float32 = np.frombuffer(numbers, np.float32).reshape(-1, num_features)
    fits_float64 = len(as_float32) % 2 == 0
    if look_unscaled(as_float32) or not fits_float64:
        return as_float32
    return np.frombuffer(numbers, np.float64).reshape(-1, num_features)

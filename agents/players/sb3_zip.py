"""Reading a `.zip` of MaskablePPO, PPO, A2C or DQN without running any of its code."""

import base64
import contextlib
import dataclasses
import io
import pickletools
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import brief, need_extra
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS, observation_size
from twod_env.records import parse_json

from .policy import PortablePolicy
from .weights import MAX_CHECKPOINT_BYTES, layers_of, read_checkpoint, unpack_weights

# Our own checkpoints carry their portable policy, and with it their rules.
POLICY_MEMBER = "twod/policy.safetensors"
_LAYER = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|action_net|value_net)\.(weight|bias)")
_Q_LAYER = re.compile(r"q_net(_target)?\.q_net\.\d+\.(weight|bias)")
# The modules whose MlpPolicy can be rebuilt, with its default activation.
_MODULES = {
    "sb3_contrib.common.maskable.policies": "Tanh",
    "stable_baselines3.common.policies": "Tanh",
    "stable_baselines3.dqn.policies": "ReLU",
}
_HARMLESS_OPTIONS = {"net_arch", "activation_fn", "ortho_init", "optimizer_class", "optimizer_kwargs"} | {
    "share_features_extractor",
    "normalize_images",
}


def read_members(data: bytes) -> dict[str, bytes]:
    """Every file in a zip, checked against its checksum."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # The weights are zips themselves, and in a file that was cut off zipfile finds the last of those.
            if archive.infolist()[0].header_offset:
                raise zipfile.BadZipFile("its end is missing")
            if sum(member.file_size for member in archive.infolist()) <= MAX_CHECKPOINT_BYTES:
                return {name: archive.read(name) for name in archive.namelist()}
    except Exception as error:  # zipfile raises whatever its decompressors do.
        raise InputError(f"it is truncated, damaged or no zip file ({error})") from None
    raise InputError("it unpacks to more than the limit of 1 GB")


def read_tensors(data: bytes) -> Any:
    torch = need_extra("train", "torch")
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
    except Exception:  # torch raises many kinds, and its message advises the unsafe way.
        raise InputError("its weights are damaged, or hold code, which is never run") from None


def load_zip(path: Path) -> PortablePolicy:
    members = read_members(read_checkpoint(path))
    if POLICY_MEMBER in members:
        return PortablePolicy.from_weights(*unpack_weights(members[POLICY_MEMBER]))
    return _rebuild(members)


def is_model(thing: object) -> bool:
    """Whether this is a live model of stable-baselines3. One with a way of its own to play is taken at its word."""
    ancestors = {(kind.__module__, kind.__name__) for kind in type(thing).__mro__}
    plays = hasattr(thing, "act") or hasattr(thing, "choose") or callable(thing)
    return ("stable_baselines3.common.base_class", "BaseAlgorithm") in ancestors and not plays


def policy_of_model(model: Any) -> PortablePolicy:
    """A copy of its policy as it is now."""
    model.save(file := io.BytesIO())
    return _rebuild(read_members(file.getvalue()))


def _rebuild(members: Mapping[str, bytes]) -> PortablePolicy:
    try:
        data = parse_json(members["data"], "its data")
        module, options = data["policy_class"]["__module__"], dict(data["policy_kwargs"])
        pickled = members["policy.pth"]
    except (KeyError, TypeError, ValueError):
        raise InputError("it is not a stable-baselines3 checkpoint") from None
    if not isinstance(module, str) or module not in _MODULES:
        raise InputError(
            f"its policy comes from {brief(module)}, and only the MlpPolicy of MaskablePPO, PPO, A2C and DQN can be "
            "rebuilt. Name a function as file.py:act in its place"
        )
    for option in options:
        if option not in _HARMLESS_OPTIONS and not option.startswith(":"):
            raise InputError(f"its policy option {option!r} cannot be rebuilt without running its code")
    activation = str(options.get("activation_fn", _MODULES[module]))
    stock = re.fullmatch(r"<class 'torch\.nn\.modules\.activation\.(\w+)'>", activation)
    policy = from_state_dict(read_tensors(pickled), stock[1] if stock else activation)
    _refuse_scaling(data, policy.rules)
    return dataclasses.replace(policy, training={"steps": data.get("num_timesteps")})


def _refuse_scaling(data: Mapping[str, Any], rules: Rules) -> None:
    """A zip keeps no statistics of scaling, but its last observations show whether they were the game's own.

    Their numbers are picked out of the pickle, which is not run.
    """
    scaled = data.get("_last_original_obs") is not None  # VecNormalize sets it, but so does DQN.
    with contextlib.suppress(KeyError, TypeError, ValueError):
        parts = pickletools.genops(base64.b64decode(data["_last_obs"][":serialized:"]))
        numbers = max((value for _, value, _ in parts if isinstance(value, bytes | bytearray)), key=len)
        kind = np.float32 if len(numbers) == 4 * data["n_envs"] * observation_size(rules.num_players) else np.float64
        seen: Any = np.frombuffer(numbers, kind).reshape(data["n_envs"], observation_size(rules.num_players))
        scaled = not (abs(seen).max() <= 1 and (np.sort(seen[:, :3]) == [0, 0, 1]).all())  # One window is open.
    if scaled:
        raise InputError(
            "it was trained on scaled observations, as VecNormalize gives, and a .zip holds no statistics to scale "
            "them by. Name a function as file.py:act in its place: act = lambda observations, masks: "
            "model.predict(vec_normalize.normalize_obs(observations), action_masks=masks, deterministic=True)[0]"
        )


def from_state_dict(state: Any, activation: str) -> PortablePolicy:
    """The policy in the weights of an MlpPolicy, under default rules for its number of players."""
    try:
        greedy = any(map(_Q_LAYER.fullmatch, state))
        if unknown := [key for key in state if not (_Q_LAYER if greedy else _LAYER).fullmatch(key)]:
            raise InputError(f"its layer {unknown[0]} is no part of a plain MlpPolicy")
        tensors = {key: tensor.detach().cpu().numpy().T for key, tensor in state.items()}
        if greedy:
            layers = {"actor": layers_of(tensors, _linears(tensors, "q_net.q_net"))}
        else:
            layers = {
                "actor": layers_of(tensors, [*_linears(tensors, "mlp_extractor.policy_net"), "action_net"]),
                "critic": layers_of(tensors, [*_linears(tensors, "mlp_extractor.value_net"), "value_net"]),
            }
        inputs = len(layers["actor"][0][0])
    except (KeyError, IndexError, TypeError, AttributeError):
        raise InputError("its weights are not those of an MlpPolicy") from None
    for players in range(MIN_PLAYERS, MAX_PLAYERS + 1):
        if observation_size(players) == inputs:
            return PortablePolicy(layers=layers, activation=activation, rules=Rules(players), greedy=greedy)
    raise InputError(f"it was trained on another environment, with {inputs} features")


def _linears(tensors: Mapping[str, Any], body: str) -> list[str]:
    # An activation follows each linear layer, and takes the odd number.
    count = sum(key.startswith(f"{body}.") for key in tensors) // 2
    return [f"{body}.{2 * index}" for index in range(count)]

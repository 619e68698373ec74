"""Reading a `.zip` of MaskablePPO, PPO, A2C or DQN without running any of its code."""

import base64
import contextlib
import dataclasses
import pickletools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np

from twod_env import InputError, Rules, feature_names
from twod_env.checks import brief
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS, observation_size
from twod_env.envs import observation_box
from twod_env.extras import need_extra
from twod_env.records import parse_json

from ..networks.agreement import agree, probe_observations
from ..players.policy import PortablePolicy
from ..storage.run_folder import POLICY_MEMBER
from ..storage.weights import layers_of, read_checkpoint, read_members, read_tensors, unpack_weights

_LAYER = re.compile(r"(mlp_extractor\.(policy|value)_net\.\d+|action_net|value_net)\.(weight|bias)")
_Q_LAYER = re.compile(r"q_net(_target)?\.q_net\.\d+\.(weight|bias)")
_MASKABLE = "sb3_contrib.common.maskable.policies"
# The modules whose MlpPolicy can be rebuilt, with its default activation.
_MODULES = {
    _MASKABLE: "Tanh",
    "stable_baselines3.common.policies": "Tanh",
    "stable_baselines3.dqn.policies": "ReLU",
}
_OWN_WAY = "Name a function as file.py:act in its place"
_SCALED = (
    "it was trained on scaled observations, as VecNormalize or a wrapper gives, and we cannot scale them alike. "
    f"{_OWN_WAY}: act = lambda observations, masks: "
    "model.predict(vec_normalize.normalize_obs(observations), action_masks=masks, deterministic=True)[0]"
)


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
    """A copy of its policy as it is now, whatever its `policy_kwargs` say."""
    torch, own = need_extra("train", "torch"), model.policy
    _check_kind(type(own).__module__, next((type(each).__name__ for each in own.modules() if _extracts(each)), ""))
    body = own.q_net.q_net if hasattr(own, "q_net") else own.mlp_extractor.policy_net
    policy = from_state_dict(own.state_dict(), type(body[1]).__name__ if len(body) > 1 else "Tanh")
    space, normalizer = model.observation_space, model.get_vec_normalize_env()
    if normalizer is not None and normalizer.norm_obs:
        raise InputError(_SCALED)
    last, original = (getattr(model, name, None) for name in ("_last_obs", "_last_original_obs"))
    _refuse_scaling(policy, (space.low, space.high), last, None if normalizer else original)

    probes = probe_observations(policy.rules)
    with torch.no_grad():
        seen = torch.tensor(probes, device=own.device)
        theirs = own.q_net(seen) if policy.greedy else own.get_distribution(seen).distribution.logits
    ours, theirs = (each - each.mean(axis=1, keepdims=True) for each in (policy.logits(probes), theirs.cpu().numpy()))
    if not agree(ours, theirs):
        raise InputError(f"a plain MlpPolicy with its weights does not play as it does. {_OWN_WAY}")
    return _as_trained(policy, type(own).__module__, vars(space), model.num_timesteps)


def _as_trained(policy: PortablePolicy, module: str, space: Mapping[str, Any], steps: object) -> PortablePolicy:
    """Our environments leave their rules among the attributes of their observation space."""
    rules = Rules.from_dict(space["twod_rules"]) if "twod_rules" in space else policy.rules
    training = {"steps": steps, "rules_unknown": "twod_rules" not in space}
    return dataclasses.replace(policy, rules=rules, masked=module == _MASKABLE, training=training)


def _extracts(module: Any) -> bool:
    return hasattr(module, "features_dim") and not hasattr(module, "features_extractor")


def _check_kind(module: object, extractor: str) -> None:
    """All other options of a stock policy show in its weights, or bear on training alone."""
    if not isinstance(module, str) or module not in _MODULES:
        raise InputError(
            f"its policy comes from {brief(module)}, and only the MlpPolicy of MaskablePPO, PPO, A2C and DQN can be "
            f"rebuilt. {_OWN_WAY}"
        )
    if extractor != "FlattenExtractor":
        raise InputError(
            f"its features extractor {brief(extractor)} cannot be rebuilt without running its code. {_OWN_WAY}"
        )


def _rebuild(members: Mapping[str, bytes]) -> PortablePolicy:
    try:
        data = parse_json(members["data"], "its data")
        module, options = data["policy_class"]["__module__"], dict(data["policy_kwargs"])
        pickled, space = members["policy.pth"], dict(data["observation_space"])
    except (KeyError, TypeError, ValueError):
        raise InputError("it is not a stable-baselines3 checkpoint") from None

    def class_name(option: str, package: str, default: str) -> str:
        stock = re.fullmatch(rf"<class '{re.escape(package)}\.(\w+)'>", text := str(options.get(option, default)))
        return stock[1] if stock else text

    _check_kind(
        module, class_name("features_extractor_class", "stable_baselines3.common.torch_layers", "FlattenExtractor")
    )
    policy = from_state_dict(
        read_tensors(pickled), class_name("activation_fn", "torch.nn.modules.activation", _MODULES[module])
    )
    bounds = None
    with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
        low, high = (np.array(space[end].strip("[]").split(), float) for end in ("low", "high"))
        bounds = low, high
    size = observation_size(policy.rules.num_players)
    _refuse_scaling(
        policy, bounds, *(_observations_in(data, name, size) for name in ("_last_obs", "_last_original_obs"))
    )
    return _as_trained(policy, module, space, data.get("num_timesteps"))


def _observations_in(data: Mapping[str, Any], name: str, size: int) -> Any:
    """Their numbers are picked out of the pickle, which is not run."""
    with contextlib.suppress(KeyError, TypeError, ValueError):
        parts = pickletools.genops(base64.b64decode(data[name][":serialized:"]))
        numbers = max((value for _, value, _ in parts if isinstance(value, bytes | bytearray)), key=len)
        # `n_envs` is that of the last environment, so the type goes by which reading is the game's.
        for kind in (np.float32, np.float64):
            if not len(numbers) % (size * np.dtype(kind).itemsize):
                found = np.frombuffer(numbers, kind).reshape(-1, size)
                if kind is np.float64 or _are_the_games(found):
                    return found
        return found
    return None


def _are_the_games(observations: Any) -> bool:
    """At a decision one window is open, no die is due, and a lead's sign is a sign."""
    seen = dict(zip(feature_names(), observations.T, strict=False))
    one_window = (np.sort(observations[:, :3]) == [0, 0, 1]).all() and abs(observations).max() <= 1
    return bool(one_window and not seen["rerolling"].any() and np.isin(seen["seat0.lead_sign"], (-1, 0, 1)).all())


def _refuse_scaling(policy: PortablePolicy, bounds: Any, last: Any, original: Any) -> None:
    """A model keeps no statistics of scaling, but its space and its last observations show whether there was any.

    Loading with an environment clears `last`. `original` is set by VecNormalize, and by DQN whatever it is fed.
    """
    if last is None and original is not None and not policy.greedy:
        raise InputError(f"it was trained behind VecNormalize, and no longer shows what that scaled. {_OWN_WAY}")
    seen, own = original if last is None else last, cast(Any, observation_box(policy.rules))
    if seen is not None and not _are_the_games(np.asarray(seen)):
        raise InputError(_SCALED)
    if bounds is not None and not all(map(np.array_equal, bounds, (own.low, own.high))):
        is_only_looser = not np.ptp(np.nan_to_num(bounds), axis=1).any() and bounds[0][0] <= -1 and bounds[1][0] >= 1
        if seen is None or not is_only_looser:
            raise InputError(f"its observation space is not the game's, so {_SCALED}")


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

"""Saving a user's torch actor, or arrays of weights, as a portable policy."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining
from twod_env.core import observation_size
from twod_env.extras import need_extra
from twod_env.game import checked_rules
from twod_env.records import PathLike, check_writable, write_file

from ..networks.activations import ACTIVATIONS
from ..networks.agreement import agree, probe_observations
from ..networks.architectures import NETWORKS
from ..players.policy import PortablePolicy
from ..storage.records import PolicyRecord
from ..storage.run_folder import POLICY_FILE, RUN_FILE, versions
from ..storage.weights import numbered_layers, tensors_of
from .blame import blaming

_IDLE = ("Identity", "Flatten", "Dropout")  # These do nothing to a batch of observations in play.


def save_policy(
    actor: Any,
    path: PathLike,
    rules: Rules | None = None,
    *,
    network: str = "mlp",
    activation: str | None = None,
    critic: str | None = "shares",
) -> None:
    """Write an actor as a policy file, which plays without torch or JAX, and which `--init` can start from.

    Args:
        actor: A `torch.nn.Sequential` of `Linear` layers with one kind of activation between them: ReLU, Tanh,
            LeakyReLU, ELU or SiLU. It maps batch x features to logits, batch x actions. Or a dict of arrays, named
            as in the file, with each weight as inputs x outputs.
        path: Of the file, which must end in `.safetensors`.
        rules: Those that it was trained on; by default `Rules()`.
        network: That of a dict: "mlp" or "seats".
        activation: That of a dict; by default "ReLU".
        critic: What a dict's `value` gives: the logits of win "shares", "rewards" or "points". None if untrained.

    Raises:
        InputError: The actor has other layers or sizes, or the file would not give the actor's own logits.
    """
    rules, target = checked_rules(rules), check_writable(path, _is_policy)
    with explaining(f"cannot save {path}"):
        if target.suffix.lower() != ".safetensors":
            raise InputError("a policy's name must end in .safetensors")
        if target.name == POLICY_FILE and target.with_name(RUN_FILE).exists():
            raise InputError("it belongs to a run. Choose another file")
        if isinstance(actor, Mapping):
            policy = _of_arrays(actor, critic, rules=rules, network=network, activation=activation or "ReLU")
        else:
            policy = _of_module(actor, rules=rules, network=network, activation=activation)
    write_file(target, policy.to_bytes())


def _of_arrays(arrays: Mapping[str, Any], critic: str | None, **fields: Any) -> PortablePolicy:
    try:
        layers = {name: numbered_layers(arrays, name) for name in {key.partition(".")[0] for key in arrays}}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"the dict must hold arrays under names such as 'actor.0.weight': {error}") from None
    critic = critic if "value" in layers else None
    policy = PortablePolicy(layers=layers, critic=critic, training={"versions": versions()}, **fields)
    stacks = [*NETWORKS[policy.network].shapes(policy.shape["hidden"] or [1], policy.rules, layers), "critic"]
    if unused := arrays.keys() - {key for name in stacks for key in tensors_of(name, layers.get(name, []))}:
        raise InputError(f"the network {policy.network} has no place for {brief(min(unused))}")
    return policy


def _of_module(actor: Any, rules: Rules, network: str, activation: str | None) -> PortablePolicy:
    torch = need_extra("train", "torch")
    from ..networks.torch_modules import layer_of

    if not isinstance(actor, torch.nn.Sequential):
        raise InputError(f"the actor must be a torch.nn.Sequential or a dict, not {brief(type(actor).__name__)}")
    parts = [part for part in _flattened(actor, torch.nn.Sequential) if type(part).__name__ not in _IDLE]
    linears, activations = parts[::2], {type(part).__name__ for part in parts[1::2]}
    alternates = len(parts) % 2 and all(isinstance(part, torch.nn.Linear) for part in linears)
    if not alternates or len(activations) > 1 or not activations <= ACTIVATIONS.keys():
        raise InputError(
            f"the actor must be Linear layers with one of {', '.join(ACTIVATIONS)} between them, "
            f"but it is {', '.join(type(part).__name__ for part in parts) or 'empty'}"
        )
    sizes = (linears[0].in_features, linears[-1].out_features)
    if sizes != (wanted := (observation_size(rules.num_players), rules.num_actions)):
        raise InputError(f"the actor's inputs and outputs are {sizes}, and {rules.num_players} players need {wanted}")
    policy = PortablePolicy(
        network=network,
        layers={"actor": [*map(layer_of, linears)]},
        activation=activation or next(iter(activations), "ReLU"),
        rules=rules,
        training={"versions": versions("torch")},
    )
    probes = probe_observations(rules)
    with blaming("the actor failed"), torch.no_grad():
        logits = copy.deepcopy(actor).cpu().float().eval()(torch.tensor(probes)).numpy()
    if not agree(policy.logits(probes), logits):
        raise InputError(
            "the file would not give the actor's logits. Its activations must have their default arguments, "
            "and it must have no forward() or hook of its own"
        )
    return policy


def _is_policy(content: bytes) -> bool:
    return PolicyRecord.format().encode() in content[: 8 + int.from_bytes(content[:8], "little")]


def _flattened(module: Any, container: type) -> Iterator[Any]:
    for part in module:
        yield from _flattened(part, container) if isinstance(part, container) else [part]

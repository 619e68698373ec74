"""Saving a user's torch actor, or arrays of weights, as a portable policy."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining
from twod_env.extras import need_extra
from twod_env.game import checked_history, checked_rules, feature_count
from twod_env.records import PathLike, check_writable, write_file

from ..networks.activations import ACTIVATIONS
from ..networks.agreement import agree, probe_observations
from ..networks.architectures import NETWORKS, check_made_for_history
from ..players.policy import PortablePolicy
from ..storage.layers import Layers, numbered_layers, tensors_of
from ..storage.records import PolicyRecord
from ..storage.run_folder import POLICY_FILE, RUN_FILE, versions
from ..storage.weight_files import header_end
from .blame import blaming

# The names of torch modules that do nothing to a batch of observations in play, and so are left out of the file.
_SKIPPED_MODULES = ("Identity", "Flatten", "Dropout")


def save_policy(
    actor: Any,
    path: PathLike,
    rules: Rules | None = None,
    *,
    network: str = "mlp",
    activation: str | None = None,
    critic: str | None = "shares",
    history: int = 0,
) -> None:
    """Write an actor as a policy file, which plays without torch or JAX, and which `--init` can start from.

    Args:
        actor: A `torch.nn.Sequential` of `Linear` layers with one kind of activation between them: ReLU, Tanh,
            LeakyReLU, ELU or SiLU. It maps batch x features to logits, batch x actions. Or a dict of arrays, named
            as in the file, with each weight as inputs x outputs.
        path: The file to write, whose name must end in `.safetensors`.
        rules: The rules that the actor was trained on; by default `Rules()`.
        network: If `actor` is a dict, its architecture: "mlp" or "seats".
        activation: If `actor` is a dict, the name of its activation, such as "ReLU" or "Tanh". An "mlp" with a hidden
            layer needs this argument. For "seats" the default is "ReLU".
        critic: What a dict's `value` gives: the logits of win "shares", "rewards" or "points". None if untrained.
        history: The `history` of the environment that the actor was trained in. Its agent sees the same history.

    Raises:
        InputError: The actor has other layers or sizes, its activation is not known, or the file would not give the
            actor's own logits.
    """
    rules = checked_rules(rules)
    history = checked_history(history)
    target = check_writable(path, _is_policy_file)
    with explaining(f"cannot save {path}"):
        _check_file_name(target)
        if isinstance(actor, Mapping):
            policy = _policy_of_arrays(actor, rules, network, activation, critic, history)
        else:
            policy = _policy_of_module(actor, rules, network, activation, history)
    write_file(target, policy.to_bytes())


def _is_policy_file(content: bytes) -> bool:
    """Whether an existing file is a policy, and so may be overwritten."""
    header = content[: header_end(content)]
    return PolicyRecord.format().encode() in header


def _check_file_name(target: Path) -> None:
    if target.suffix.lower() != ".safetensors":
        raise InputError("a policy's name must end in .safetensors")
    if target.name == POLICY_FILE and target.with_name(RUN_FILE).exists():
        raise InputError("it belongs to a run. Choose another file")


def _policy_of_arrays(
    arrays: Mapping[str, Any], rules: Rules, network: str, activation: str | None, critic: str | None, history: int
) -> PortablePolicy:
    try:
        stack_names = {key.partition(".")[0] for key in arrays}
        layers = {name: numbered_layers(arrays, name) for name in stack_names}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"the dict must hold arrays under names such as 'actor.0.weight': {error}") from None
    policy = PortablePolicy(
        network=network,
        layers=layers,
        activation=activation or "ReLU",
        critic=critic if "value" in layers else None,
        rules=rules,
        history=history,
        training={"versions": versions()},
    )
    unused_keys = arrays.keys() - _keys_used_by(policy, layers)
    if unused_keys:
        raise InputError(f"the network {policy.network} has no place for {brief(min(unused_keys))}")
    has_hidden_layer = any(len(stack) > 1 for stack in layers.values())
    if policy.network == "mlp" and has_hidden_layer and not activation:
        raise InputError(
            "the arrays do not show which activation follows the hidden layers. "
            f"Give it as activation=, with one of {', '.join(ACTIVATIONS)}"
        )
    return policy


def _keys_used_by(policy: PortablePolicy, layers: Mapping[str, Layers]) -> set[str]:
    """The names of the tensors in these stacks of layers that the policy's architecture has a use for."""
    hidden = policy.shape["hidden"] or [1]  # Only the names of the stacks matter here, so any width will do.
    shapes_by_stack = NETWORKS[policy.network].shapes(hidden, policy.rules, layers)
    keys: set[str] = set()
    for stack in [*shapes_by_stack, "critic"]:
        keys.update(tensors_of(stack, layers.get(stack, [])))
    return keys


def _policy_of_module(actor: Any, rules: Rules, network: str, activation: str | None, history: int) -> PortablePolicy:
    torch = need_extra("train", "torch")
    from ..networks.torch_modules import layer_of  # Imported here, since it needs torch.

    if not isinstance(actor, torch.nn.Sequential):
        raise InputError(f"the actor must be a torch.nn.Sequential or a dict, not {brief(type(actor).__name__)}")
    modules = _working_modules(actor)
    _check_layers_alternate(modules)
    linears = modules[::2]
    _check_sizes(linears, rules, history)
    if not activation:
        activation = type(modules[1]).__name__ if len(modules) > 1 else "ReLU"

    policy = PortablePolicy(
        network=network,
        layers={"actor": [layer_of(linear) for linear in linears]},
        activation=activation,
        rules=rules,
        history=history,
        training={"versions": versions("torch")},
    )
    _check_same_logits(actor, policy)
    return policy


def _working_modules(sequential: Any) -> list[Any]:
    """The modules of a `Sequential` that do something in play, with every nested `Sequential` unpacked."""
    torch = need_extra("train", "torch")
    modules = []
    for module in sequential:
        if isinstance(module, torch.nn.Sequential):
            modules += _working_modules(module)
        elif type(module).__name__ not in _SKIPPED_MODULES:
            modules.append(module)
    return modules


def _check_layers_alternate(modules: Sequence[Any]) -> None:
    """Refuse anything but Linear, activation, Linear, ..., Linear, with one known kind of activation throughout."""
    torch = need_extra("train", "torch")
    names = [type(module).__name__ for module in modules]
    activations = set(names[1::2])
    has_one_known_activation = len(activations) <= 1 and activations <= ACTIVATIONS.keys()
    has_linears_between = all(isinstance(module, torch.nn.Linear) for module in modules[::2])
    ends_with_linear = len(modules) % 2 == 1
    if not (has_one_known_activation and has_linears_between and ends_with_linear):
        raise InputError(
            f"the actor must be Linear layers with one of {', '.join(ACTIVATIONS)} between them, "
            f"but it is {', '.join(names) or 'empty'}"
        )


def _check_sizes(linears: Sequence[Any], rules: Rules, history: int) -> None:
    check_made_for_history(linears[0].in_features, rules.num_players, history)
    sizes = (linears[0].in_features, linears[-1].out_features)
    needed = (feature_count(rules.num_players, history), rules.num_actions)
    if sizes != needed:
        raise InputError(f"the actor's inputs and outputs are {sizes}, and {rules.num_players} players need {needed}")


def _check_same_logits(actor: Any, policy: PortablePolicy) -> None:
    """Refuse a policy that does not give the actor's logits on some sample observations."""
    torch = need_extra("train", "torch")
    observations = probe_observations(policy.rules, policy.history)
    with blaming("the actor failed"), torch.no_grad():
        actor_copy = copy.deepcopy(actor)  # The user's module keeps its device, type and mode.
        actor_copy = actor_copy.cpu().float().eval()
        actor_logits = actor_copy(torch.tensor(observations)).numpy()
    if not agree(policy.logits(observations), actor_logits):
        raise InputError(
            "the file would not give the actor's logits. Its activations must have their default arguments, "
            "and it must have no forward() or hook of its own"
        )

"""Saving a user's torch actor as a portable policy."""

import copy
from collections.abc import Iterator
from typing import Any

from twod_env import InputError, Rules
from twod_env.checks import brief, explaining, need_extra
from twod_env.core import observation_size
from twod_env.game import checked_rules
from twod_env.records import PathLike, check_writable, write_file

from ..storage.records import PolicyRecord
from ..storage.run_folder import POLICY_FILE, RUN_FILE, versions
from ..storage.weights import unpack_weights
from .blame import blaming
from .own_network import agree, probe_observations
from .policy import ACTIVATIONS, PortablePolicy

_IDLE = ("Identity", "Flatten", "Dropout")  # These do nothing to a batch of observations in play.


def save_policy(actor: Any, path: PathLike, rules: Rules | None = None) -> None:
    """Write a torch actor as a policy file, which plays without torch and which `--init` can start from.

    Args:
        actor: A `torch.nn.Sequential` of `Linear` layers with one kind of activation between them: ReLU, Tanh,
            LeakyReLU, ELU or SiLU. It maps batch x features to logits, batch x actions.
        path: Of the file, which must end in `.safetensors`.
        rules: Those that it was trained on; by default `Rules()`.

    Raises:
        InputError: The actor has other layers or sizes, or the file would not give the actor's own logits.
    """
    torch, rules, target = need_extra("train", "torch"), checked_rules(rules), check_writable(path, _is_policy)
    from ..networks.torch_modules import layer_of

    with explaining(f"cannot save {path}"):
        if target.suffix.lower() != ".safetensors":
            raise InputError("a policy's name must end in .safetensors")
        if target.name == POLICY_FILE and target.with_name(RUN_FILE).exists():
            raise InputError("it belongs to a run. Choose another file")
        if not isinstance(actor, torch.nn.Sequential):
            raise InputError(f"the actor must be a torch.nn.Sequential, not {brief(type(actor).__name__)}")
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
            raise InputError(
                f"the actor's inputs and outputs are {sizes}, and {rules.num_players} players need {wanted}"
            )
        content = PortablePolicy(
            layers={"actor": [*map(layer_of, linears)]},
            activation=next(iter(activations), "ReLU"),
            rules=rules,
            training={"versions": versions("torch")},
        ).to_bytes()
        probes = probe_observations(rules)
        with blaming("the actor failed"), torch.no_grad():
            logits = copy.deepcopy(actor).cpu().float().eval()(torch.tensor(probes)).numpy()
        if not agree(PortablePolicy.from_weights(*unpack_weights(content)).logits(probes), logits):
            raise InputError(
                "the file would not give the actor's logits. Its activations must have their default arguments, "
                "and it must have no forward() or hook of its own"
            )
    write_file(target, content)


def _is_policy(content: bytes) -> bool:
    return PolicyRecord.format().encode() in content[: 8 + int.from_bytes(content[:8], "little")]


def _flattened(module: Any, container: type) -> Iterator[Any]:
    for part in module:
        yield from _flattened(part, container) if isinstance(part, container) else [part]

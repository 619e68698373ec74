"""A policy whose network is a user's own torch module. Its file names the class, and only trust imports that."""

import contextlib
import copy
import dataclasses
import functools
from typing import Any

import numpy as np

from twod_env import BatchEnv, InputError, Rules
from twod_env.checks import need_extra
from twod_env.core import OUTCOMES, Floats

from ..storage.records import OwnNetworkRecord, without_folders
from ..storage.weights import Tensors, pack_weights
from .blame import AgentError, blaming, place_of
from .custom import Scope
from .policy import Policy, in_parts

_PROBES = 23  # No count of seats, actions or outcomes, so that a swapped axis shows.
_TOLERANCE = 1e-3


@functools.cache
def probe_observations(rules: Rules) -> Floats:
    """Some positions of random play, on which two forms of one network must agree."""
    env, random = BatchEnv(_PROBES, rules=rules), np.random.default_rng(0)
    step = env.reset()
    for _ in range(30):
        step = env.step((random.random(step.action_masks.shape) * step.action_masks).argmax(axis=1))
    return step.observations


def logits_agree(one: Floats, other: Floats, rounding: float = 1e-9) -> bool:
    return one.shape == other.shape and bool(abs(one - other).max() <= _TOLERANCE * abs(other).max() + rounding)


def build_network(kind: Any, spelling: str, rules: Rules) -> Any:
    """Call the user's class, and refuse a module that does not give what networks.py says."""
    torch = need_extra("train", "torch")
    with blaming(f"the network {spelling} could not be made from the rules"):
        module = None if isinstance(kind, torch.nn.Module) else kind(rules)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"the network {spelling} must be a class of torch.nn.Module that is called with the rules")
    with blaming(f"the network {spelling} failed"), torch.no_grad():
        outputs = module.eval()(torch.tensor(probe_observations(rules)))
    about = f"the network {spelling}{place_of(module.forward)}"
    if not (isinstance(outputs, tuple | list) and len(outputs) in (2, 3) and all(map(torch.is_tensor, outputs))):
        raise InputError(f"{about} must return the tensors (logits, values) or (logits, values, luck)")
    players = rules.num_players
    wanted = {"logits": (rules.num_actions,), "values": (players,), "luck": (players, OUTCOMES)}
    for (name, shape), output in zip(wanted.items(), outputs, strict=False):
        if output.shape != (_PROBES, *shape):
            raise InputError(
                f"{about} gives {name} of the shape {tuple(output.shape)} for a batch of {_PROBES}, "
                f"and {players} players need {(_PROBES, *shape)}"
            )
        if output.dtype != torch.float32 or not output.isfinite().all():
            raise InputError(f"{about} gives {name} that are not finite numbers of the type float32")
    return module


@dataclasses.dataclass(frozen=True, kw_only=True)
class OwnNetworkPolicy(Policy):
    """`module` is on the CPU, and nobody trains it any more."""

    module: Any
    scope: Scope = contextlib.nullcontext

    @classmethod
    def of(cls, module: Any, **fields: Any) -> "OwnNetworkPolicy":
        """With a copy of the module as it is now."""
        with blaming(f"the network {fields['network']} cannot be copied"):
            return cls(module=copy.deepcopy(module).cpu().eval(), **fields)

    def _output(self, index: int, observations: Floats) -> Floats:
        torch = need_extra("train", "torch")
        with self.scope(), blaming(f"the network {self.network} failed"), torch.no_grad():
            found: Floats = self.module(torch.tensor(observations))[index].numpy()
        if np.isnan(found).any():
            raise AgentError(f"the network {self.network}{place_of(self.module.forward)} gave NaN")
        return found

    def logits(self, observations: Floats) -> Floats:
        return in_parts(functools.partial(self._output, 0), observations)

    def values(self, observations: Floats) -> Floats:
        return in_parts(functools.partial(self._output, 1), observations)

    def to_bytes(self) -> bytes:
        with blaming(f"the weights of {self.network} cannot be saved"):
            tensors = {
                f"state.{key}": np.array(value.numpy(), order="C") for key, value in self.module.state_dict().items()
            }
        probes = probe_observations(self.rules)
        tensors |= {"probe.observations": probes, "probe.logits": self.logits(probes)}
        return pack_weights(tensors, OwnNetworkRecord(**self.record() | {"network": without_folders(self.network)}))

    @classmethod
    def from_weights(cls, tensors: Tensors, about: Any, kind: Any, scope: Scope) -> "OwnNetworkPolicy":
        """`kind` is the class. One that no longer plays as it did when the weights were saved is refused."""
        torch, fields = need_extra("train", "torch"), cls.fields_in(OwnNetworkRecord.from_dict(about))
        try:
            spelling, probes, logits = fields["network"], tensors["probe.observations"], tensors["probe.logits"]
        except KeyError as error:
            raise InputError(f"{error} is missing from it") from None
        state = {key.removeprefix("state."): torch.tensor(tensors[key]) for key in tensors if key.startswith("state.")}
        with scope(), torch.random.fork_rng([]):  # Loading an agent leaves the caller's random numbers alone.
            policy = cls(module=build_network(kind, spelling, fields["rules"]), scope=scope, **fields)
        try:
            policy.module.load_state_dict(state)
        except RuntimeError as error:
            reason = " ".join(str(error).split()[5:])[:200]
            raise InputError(f"{spelling} has changed since, and the weights no longer fit it: {reason}") from None
        if not logits_agree(policy.logits(probes), logits):
            raise InputError(
                f"{spelling} does not give the logits that it gave with these weights, so it has changed since, or "
                "depends on something outside its state_dict(). Put back the class that was trained"
            )
        return policy

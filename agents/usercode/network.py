"""A policy whose network is a user's own torch module. Its file names the class, and only trust imports that."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from twod_env import InputError, Rules
from twod_env.core import OUTCOMES, Floats
from twod_env.extras import need_extra

from ..networks.agreement import PROBE_COUNT, agree, probe_observations
from ..networks.batching import in_parts
from ..players.policy import Policy
from ..storage.records import OwnNetworkRecord, without_folders
from ..storage.weights import Tensors, pack_weights
from .blame import AgentError, blaming, source_location
from .neighbours import ImportScope


def outputs_of(module: Any, spelling: str, observations: Floats) -> dict[str, Floats]:
    """What the module gives in play, if that is what `train` says."""
    torch, weights = need_extra("train", "torch"), [*module.parameters(), None]
    with blaming(f"the network {spelling} failed"), torch.no_grad():
        outputs = module.eval()(torch.tensor(observations, device=getattr(weights[0], "device", None)))
    about = f"the network {spelling}{source_location(module.forward)}"
    if not (isinstance(outputs, tuple | list) and len(outputs) in (2, 3) and all(map(torch.is_tensor, outputs))):
        raise AgentError(f"{about} must return the tensors (logits, values) or (logits, values, luck)")
    found = {}
    for name, output in zip(("logits", "values", "luck"), outputs, strict=False):
        if output.dtype != torch.float32 or not output.isfinite().all():
            raise AgentError(f"{about} gives {name} that are not finite numbers of the type float32")
        found[name] = np.array(output.cpu().numpy(), order="C")  # safetensors scrambles any other order.
    return found


def _own_copy(_module: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """A user's `forward` may change its input in place."""
    return (arguments[0].clone(), *arguments[1:])


def build_network(kind: Any, spelling: str, rules: Rules) -> Any:
    """Call the user's class, and refuse a module whose outputs have other shapes than `train` says."""
    torch, players = need_extra("train", "torch"), rules.num_players
    with blaming(f"the network {spelling} could not be made from the rules"):
        module = None if isinstance(kind, torch.nn.Module) else kind(rules)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"the network {spelling} must be a class of torch.nn.Module that is called with the rules")
    module.register_forward_pre_hook(_own_copy)
    wanted = {"logits": (rules.num_actions,), "values": (players,), "luck": (players, OUTCOMES)}
    for name, output in outputs_of(module, spelling, probe_observations(rules)).items():
        if output.shape != (PROBE_COUNT, *wanted[name]):
            raise InputError(
                f"the network {spelling}{source_location(module.forward)} gives {name} of the shape {output.shape} "
                f"for a batch of {PROBE_COUNT}, and {players} players need {(PROBE_COUNT, *wanted[name])}"
            )
    return module


@dataclasses.dataclass(frozen=True, kw_only=True)
class OwnNetworkPolicy(Policy):
    """`module` is on the CPU, and nobody trains it."""

    module: Any
    scope: ImportScope = contextlib.nullcontext

    @classmethod
    def of(cls, kind: Any, state: Mapping[str, Any], scope: ImportScope, **fields: Any) -> Self:
        """A new module of the class `kind`, with these weights. Any that it has no place for are left out."""
        torch, spelling = need_extra("train", "torch"), fields["network"]
        with scope(), torch.random.fork_rng([]):  # It leaves the caller's random numbers alone.
            module = build_network(kind, spelling, fields["rules"])
        try:
            module.load_state_dict({key: torch.as_tensor(state[key]) for key in module.state_dict()})
        except (KeyError, RuntimeError) as error:
            reason = " ".join(str(error).split())[-200:]
            raise InputError(f"{spelling} has changed since, and the weights no longer fit it: {reason}") from None
        return cls(module=module, scope=scope, **fields)

    @classmethod
    def from_weights(cls, tensors: Tensors, about: Any, kind: Any, scope: ImportScope) -> Self:
        state = {key.removeprefix("state."): np.array(tensors[key]) for key in tensors if key.startswith("state.")}
        return cls.of(kind, state, scope, **cls.fields_in(OwnNetworkRecord.from_dict(about)))

    def outputs(self, observations: Floats) -> dict[str, Floats]:
        with self.scope():
            return outputs_of(self.module, self.network, observations)

    def logits(self, observations: Floats) -> Floats:
        return in_parts(lambda part: self.outputs(part)["logits"], observations)

    def values(self, observations: Floats) -> Floats:
        return in_parts(lambda part: self.outputs(part)["values"], observations)

    def check_as_saved(self, tensors: Tensors) -> None:
        """Refuse a class that does not give what it gave when these tensors were saved."""
        if not {"probe.observations", "probe.logits"} <= tensors.keys():
            raise InputError("its probes are missing")
        for name, output in self.outputs(tensors["probe.observations"]).items():
            if not agree(output, tensors.get(f"probe.{name}", output)):
                raise InputError(
                    f"{self.network} does not give the {name} that it gave with these weights, so it has changed "
                    "since, or depends on something outside its state_dict(). Put back the class that was trained"
                )

    def to_bytes(self) -> bytes:
        with blaming(f"the weights of {self.network} cannot be saved"):
            tensors = {f"state.{k}": np.array(v.numpy(), order="C") for k, v in self.module.state_dict().items()}
        probes = probe_observations(self.rules)
        tensors |= {f"probe.{name}": each for name, each in {"observations": probes, **self.outputs(probes)}.items()}
        return pack_weights(tensors, OwnNetworkRecord(**self.record() | {"network": without_folders(self.network)}))

"""A policy whose network is a user's own torch module.

Its file holds the module's weights and the spelling of its class. Loading the file imports that class, which is why the
user must say that they trust it. The file also holds some sample observations with the network's outputs, the probes,
by which a class that has been edited since is noticed.
"""

import contextlib
import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from twod_env import InputError, Rules
from twod_env.core import OUTCOMES, Floats
from twod_env.extras import need_extra
from twod_env.game import MAX_HISTORY, feature_count

from ..networks.agreement import PROBE_COUNT, agree, probe_observations
from ..networks.batching import in_parts
from ..networks.precision import float32_by_default
from ..players.policy import Policy
from ..storage.layers import Tensors
from ..storage.records import OwnNetworkRecord, without_folders
from ..storage.weight_files import pack_weights
from .blame import AgentError, blaming, source_location
from .neighbours import ImportScope

_OUTPUT_NAMES = ("logits", "values", "luck")  # what `forward` returns, in order. The luck is optional.


def build_network(network_class: Any, spelling: str, rules: Rules, history: int = 0) -> Any:
    """Make the user's module from the rules, and check the shapes of its outputs. The `spelling` is for messages."""
    torch = need_extra("train", "torch")
    module = None
    if not isinstance(network_class, torch.nn.Module):  # Calling an instance would run its `forward` on the rules.
        with blaming(f"the network {spelling} could not be made from the rules"), float32_by_default():
            module = network_class(rules, **_history_argument(network_class, history))
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"the network {spelling} must be a class of torch.nn.Module that is called with the rules")
    module.register_forward_pre_hook(_with_cloned_input)
    try:
        _check_output_shapes(module, spelling, rules, probe_observations(rules, history))
    except InputError:
        _refuse_if_made_for_other_history(module, spelling, rules, history)
        raise
    return module


def _history_argument(network_class: Any, history: int) -> dict[str, int]:
    """The keyword that tells a class the history, if the class has a parameter of that name.

    Without a history, a parameter with a default is left alone, since the class may mean something else by it.
    """
    try:
        parameter = inspect.signature(network_class).parameters["history"]
    except (KeyError, ValueError):  # Compiled code need not tell its signature.
        return {}
    is_required = parameter.default is parameter.empty
    return {"history": history} if history or is_required else {}


def _refuse_if_made_for_other_history(module: Any, spelling: str, rules: Rules, history: int) -> None:
    """Name the cause, if a module that fails on observations with this history works on those with another."""
    if _takes_empty_history(module, spelling, rules, history):  # The size of the observations is not the cause.
        return
    for other_history in range(MAX_HISTORY + 1):
        if _takes_empty_history(module, spelling, rules, other_history):
            raise InputError(
                f"the network {spelling} was made for a history of {other_history}, not {history}. Use --history "
                f"{other_history}, or size it by a parameter `history`, as in __init__(self, rules, history)"
            ) from None


def _takes_empty_history(module: Any, spelling: str, rules: Rules, history: int) -> bool:
    """Whether the module works on observations that have room for this history, and no decision in it."""
    probes = probe_observations(rules)
    padding = feature_count(rules.num_players, history) - probes.shape[1]
    try:
        _check_output_shapes(module, spelling, rules, np.pad(probes, ((0, 0), (0, padding))))
    except InputError:
        return False
    return True


def _with_cloned_input(_module: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """A hook that gives `forward` a copy of the observations, since a user's `forward` may change them in place."""
    observations, *other_arguments = arguments
    return (observations.clone(), *other_arguments)


def _check_output_shapes(module: Any, spelling: str, rules: Rules, probes: Floats) -> None:
    players = rules.num_players
    needed_shapes = {
        "logits": (PROBE_COUNT, rules.num_actions),
        "values": (PROBE_COUNT, players),
        "luck": (PROBE_COUNT, players, OUTCOMES),
    }
    outputs = outputs_of(module, spelling, probes)
    for name, output in outputs.items():
        if output.shape != needed_shapes[name]:
            raise InputError(
                f"the network {spelling}{source_location(module.forward)} gives {name} of the shape {output.shape} "
                f"for a batch of {PROBE_COUNT}, and {players} players need {needed_shapes[name]}"
            )


def outputs_of(module: Any, spelling: str, observations: Floats) -> dict[str, Floats]:
    """Run the user's module as in play, and give its "logits", its "values" and, if it has that output, its "luck".

    Raises:
        AgentError: The module fails, or returns anything but two or three tensors of finite float32 numbers.
    """
    torch = need_extra("train", "torch")
    first_parameter = next(iter(module.parameters()), None)
    device = None if first_parameter is None else first_parameter.device
    with blaming(f"the network {spelling} failed"), torch.no_grad(), float32_by_default():
        outputs = module.eval()(torch.tensor(observations, device=device))

    culprit = f"the network {spelling}{source_location(module.forward)}"
    is_pair_or_triple = isinstance(outputs, tuple | list) and len(outputs) in (2, 3)
    if not is_pair_or_triple or not all(torch.is_tensor(output) for output in outputs):
        raise AgentError(f"{culprit} must return the tensors (logits, values) or (logits, values, luck)")
    arrays = {}
    for name, output in zip(_OUTPUT_NAMES, outputs, strict=False):
        if output.dtype != torch.float32 or not output.isfinite().all():
            raise AgentError(f"{culprit} gives {name} that are not finite numbers of the type float32")
        arrays[name] = _as_array(output.cpu())
    return arrays


def _as_array(tensor: Any) -> Floats:
    return np.array(tensor.numpy(), order="C")  # safetensors scrambles any other order.


@dataclasses.dataclass(frozen=True, kw_only=True)
class OwnNetworkPolicy(Policy):
    """A policy that plays by a user's torch module. Its `network` is the spelling of the module's class.

    Attributes:
        module: The policy's own instance of that class. It is on the CPU, and is never trained.
        scope: Gives the context in which the module is called, so that it finds the modules beside its file.
    """

    module: Any
    scope: ImportScope = contextlib.nullcontext

    @classmethod
    def of(cls, network_class: Any, state_dict: Mapping[str, Any], scope: ImportScope, **fields: Any) -> Self:
        """A policy with a new module of the user's class.

        Args:
            state_dict: The module's weights. Any that the module has no place for are ignored.
            fields: The fields of `Policy`, of which `network` and `rules` are required.
        """
        torch = need_extra("train", "torch")
        spelling = fields["network"]
        # Making the module must not use up the caller's random numbers.
        with scope(), torch.random.fork_rng([], device_type="cpu"):
            module = build_network(network_class, spelling, fields["rules"], fields.get("history", 0))
        try:
            module.load_state_dict({key: torch.as_tensor(state_dict[key]) for key in module.state_dict()})
        except (KeyError, RuntimeError) as error:
            one_line = " ".join(str(error).split())
            reason = one_line[-200:]
            raise InputError(f"{spelling} has changed since, and the weights no longer fit it: {reason}") from None
        return cls(module=module, scope=scope, **fields)

    @classmethod
    def from_weights(cls, tensors: Tensors, metadata: Any, network_class: Any, scope: ImportScope) -> Self:
        """The policy in the tensors and the metadata that `to_bytes` wrote, with a new module of the user's class."""
        state_dict = {}
        for key, tensor in tensors.items():
            if key.startswith("state."):
                state_dict[key.removeprefix("state.")] = np.array(tensor)
        record = OwnNetworkRecord.from_dict(metadata)
        return cls.of(network_class, state_dict, scope, **cls.fields_in(record))

    def outputs(self, observations: Floats) -> dict[str, Floats]:
        """All of the module's outputs for a batch, by name."""
        with self.scope():
            return outputs_of(self.module, self.network, observations)

    def logits(self, observations: Floats) -> Floats:
        return in_parts(lambda part: self.outputs(part)["logits"], observations)

    def values(self, observations: Floats) -> Floats:
        return in_parts(lambda part: self.outputs(part)["values"], observations)

    def check_as_saved(self, tensors: Tensors) -> None:
        """Raise `InputError` unless the module gives the same outputs as the probes among a file's tensors."""
        if "probe.observations" not in tensors or "probe.logits" not in tensors:
            raise InputError("its probes are missing")
        for name, output in self.outputs(tensors["probe.observations"]).items():
            saved_output = tensors.get(f"probe.{name}")
            if saved_output is not None and not agree(output, saved_output):
                raise InputError(
                    f"{self.network} does not give the {name} that it gave with these weights, so it has changed "
                    "since, or depends on something outside its state_dict(). Put back the class that was trained"
                )

    def to_bytes(self) -> bytes:
        tensors = {}
        with blaming(f"the weights of {self.network} cannot be saved"):
            for key, tensor in self.module.state_dict().items():
                tensors[f"state.{key}"] = _as_array(tensor)

        observations = probe_observations(self.rules, self.history)
        tensors["probe.observations"] = observations
        for name, output in self.outputs(observations).items():
            tensors[f"probe.{name}"] = output

        record_fields = self.record() | {"network": without_folders(self.network)}
        return pack_weights(tensors, OwnNetworkRecord(**record_fields))

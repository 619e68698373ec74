"""Policies, which play by a network's logits. The portable one is saved as safetensors, and NumPy runs it."""

import abc
import dataclasses
from typing import Any

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.core import (
    MAX_PLAYERS,
    MIN_PLAYERS,
    OBSERVATION_VERSION,
    Floats,
    observation_size,
)

from ..networks.activations import ACTIVATIONS
from ..networks.architectures import NETWORKS, Network
from ..networks.batching import in_parts
from ..storage.records import NetworkRecord, PolicyRecord
from ..storage.weights import Layers, Tensors, check_layers, numbered_layers, pack_weights, tensors_of

# What a network's values stand for: the logits of the seats' win shares, discounted win rewards, or points.
CRITICS = ("shares", "rewards", "points")
_RECORDED = ("network", "table_sizes", "training", "critic", "greedy")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Policy(abc.ABC):
    """A trained network, and what it was trained for.

    Attributes:
        network: A name in NETWORKS, or the spelling of a user's class.
        rules: Those that it was trained on.
        table_sizes: All the numbers of players that it was trained for, if there were several.
        training: How it was made, as JSON data.
        critic: One of CRITICS, or None unless it has a fitted critic for all seats.
        greedy: The actor gives action values and not logits, so there is nothing to sample from.
        masked: It was trained with masks. Otherwise it may ask for an illegal action, which is PASS.
    """

    network: str
    rules: Rules
    table_sizes: tuple[int, ...] = ()
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    critic: str | None = None
    greedy: bool = False
    masked: bool = True

    def __post_init__(self) -> None:
        if self.critic is not None:
            one_of("critic", self.critic, CRITICS)
        for size in self.table_sizes:
            whole_number("a table size", size, MIN_PLAYERS, MAX_PLAYERS)

    @property
    def plays_any_size(self) -> bool:
        return self.network in NETWORKS and NETWORKS[self.network].plays_any_size

    @property
    def shape(self) -> dict[str, Any]:
        """The settings of training that would make such a network."""
        return {"network": self.network}

    @abc.abstractmethod
    def logits(self, observations: Floats) -> Floats:
        """Batch x actions, unmasked."""

    @abc.abstractmethod
    def values(self, observations: Floats) -> Floats:
        """Batch x seats from the observer on, as the network gives them. Only if it has a `critic`."""

    @abc.abstractmethod
    def to_bytes(self) -> bytes: ...

    def record(self) -> dict[str, Any]:
        """The fields of its `NetworkRecord`."""
        fields = {name: getattr(self, name) for name in _RECORDED}
        return fields | {"rules": self.rules.to_dict(), "observation_version": OBSERVATION_VERSION}

    @staticmethod
    def fields_in(record: NetworkRecord) -> dict[str, Any]:
        if record.observation_version != OBSERVATION_VERSION:
            raise InputError(f"it reads observations of version {record.observation_version}, not 0")
        return {name: getattr(record, name) for name in _RECORDED} | {"rules": Rules.from_dict(record.rules)}


@dataclasses.dataclass(frozen=True, kw_only=True)
class PortablePolicy(Policy):
    """One of our networks, as stacks of (weight, bias) by name, with weights as inputs x outputs.

    An MLP may have a stack `critic` that gives the observer's reward alone, as those of stable-baselines3 do.
    """

    network: str = "mlp"
    layers: dict[str, Layers]
    activation: str

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("activation", self.activation, ACTIVATIONS)
        NETWORKS[one_of("network", self.network, NETWORKS)].check(self.layers, self.rules, self.critic is not None)
        if "critic" in self.layers:
            players = self.rules.num_players
            check_layers("critic", self.layers["critic"], observation_size(players), 1, players)

    @property
    def shape(self) -> dict[str, Any]:
        return super().shape | {"hidden": NETWORKS[self.network].hidden(self.layers), "activation": self.activation}

    def _network(self) -> Network:
        return NETWORKS[self.network].of(self.layers, ACTIVATIONS[self.activation], np)

    def logits(self, observations: Floats) -> Floats:
        return in_parts(self._network().logits, observations)

    def values(self, observations: Floats) -> Floats:
        return in_parts(self._network().values, observations)

    def to_bytes(self) -> bytes:
        tensors = {key: array for name, stack in self.layers.items() for key, array in tensors_of(name, stack).items()}
        return pack_weights(tensors, PolicyRecord(activation=self.activation, **self.record()))

    @classmethod
    def from_weights(cls, tensors: Tensors, about: Any) -> "PortablePolicy":
        record = PolicyRecord.from_dict(about)
        names = record.stacks or sorted({key.partition(".")[0] for key in tensors})
        layers = {name: stack for name in names if (stack := numbered_layers(tensors, name))}
        return cls(layers=layers, activation=record.activation, **cls.fields_in(record))

    def may_be_transposed(self) -> bool:
        """Whether it was written by hand, with a square layer whose shape cannot show which way round it is."""
        return not self.training and any(len(weight) == len(bias) for weight, bias in self.layers["actor"])

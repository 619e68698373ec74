"""Policies: trained networks that give logits for the actions, with a record of what they were trained for."""

import abc
import dataclasses
from typing import Any

import numpy as np

from twod_env import InputError, Rules
from twod_env.checks import one_of, whole_number
from twod_env.core import MAX_PLAYERS, MIN_PLAYERS, OBSERVATION_VERSION, Floats
from twod_env.game import checked_history, feature_count

from ..networks.activations import ACTIVATIONS
from ..networks.architectures import NETWORKS, Network, check_made_for_history, check_reads_history
from ..networks.batching import in_parts
from ..storage.layers import Layers, Tensors, check_layers, numbered_layers, tensors_of
from ..storage.records import NetworkRecord, PolicyRecord
from ..storage.weight_files import pack_weights

# What a network's values can stand for: the logits of the seats' win shares, discounted win rewards, or points.
CRITICS = ("shares", "rewards", "points")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Policy(abc.ABC):
    """A trained network, and what it was trained for.

    Attributes:
        network: A name in NETWORKS, or the spelling of a user's class.
        rules: The rules that it was trained on.
        table_sizes: All the numbers of players that it was trained for, if there were several.
        training: What the run that made it recorded, as JSON data.
        critic: What its values stand for, which is one of CRITICS. None if it has no fitted critic for all seats.
        greedy: The network gives action values in place of logits, so there is nothing to sample from.
        masked: It was trained with action masks. Otherwise it may ask for an illegal action, which is played as PASS.
        history: How many decisions of each other seat its observations show.
    """

    network: str
    rules: Rules
    table_sizes: tuple[int, ...] = ()
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    critic: str | None = None
    greedy: bool = False
    masked: bool = True
    history: int = 0

    def __post_init__(self) -> None:
        check_reads_history(self.network, checked_history(self.history))
        if self.critic is not None:
            one_of("critic", self.critic, CRITICS)
        for size in self.table_sizes:
            whole_number("a table size", size, MIN_PLAYERS, MAX_PLAYERS)

    @property
    def plays_any_size(self) -> bool:
        """Whether its network can play with any number of players."""
        return self.network in NETWORKS and NETWORKS[self.network].plays_any_size

    @property
    def shape(self) -> dict[str, Any]:
        """The settings of training, by name, that would make a network of the same shape."""
        return {"network": self.network, "history": self.history}

    @abc.abstractmethod
    def logits(self, observations: Floats) -> Floats:
        """Batch x actions: the logits, with no mask applied."""

    @abc.abstractmethod
    def values(self, observations: Floats) -> Floats:
        """Batch x seats, from the observer on: the network's raw values. Call this only if there is a `critic`."""

    @abc.abstractmethod
    def to_bytes(self) -> bytes:
        """The contents of the policy's file."""

    def record(self) -> dict[str, Any]:
        """The arguments for the `NetworkRecord` that its file holds. `fields_in` reads them back."""
        fields = {
            "network": self.network,
            "table_sizes": self.table_sizes,
            "training": self.training,
            "critic": self.critic,
            "greedy": self.greedy,
            "rules": self.rules.to_dict(),
            "observation_version": OBSERVATION_VERSION,
        }
        if self.history:
            fields["history"] = self.history
        return fields

    @staticmethod
    def fields_in(record: NetworkRecord) -> dict[str, Any]:
        """The arguments for a `Policy` that a file's record holds. Raises `InputError` if it cannot be played."""
        if record.observation_version != OBSERVATION_VERSION:
            version = record.observation_version
            raise InputError(f"it reads observations of version {version}, not {OBSERVATION_VERSION}")
        return {
            "network": record.network,
            "table_sizes": record.table_sizes,
            "training": record.training,
            "critic": record.critic,
            "greedy": record.greedy,
            "history": checked_history(record.history or 0),
            "rules": Rules.from_dict(record.rules),
        }


@dataclasses.dataclass(frozen=True, kw_only=True)
class PortablePolicy(Policy):
    """A policy with one of the package's own networks. It is saved as safetensors, and NumPy runs it.

    Attributes:
        layers: Stacks of (weight, bias) by name, such as `actor`. A weight is inputs x outputs. An MLP may have a
            stack `critic` that gives only the observer's reward, as the critics of stable-baselines3 do.
        activation: A name in ACTIVATIONS.
    """

    network: str = "mlp"
    layers: dict[str, Layers]
    activation: str

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("activation", self.activation, ACTIVATIONS)
        architecture = NETWORKS[one_of("network", self.network, NETWORKS)]
        players = self.rules.num_players
        if architecture.reads_history and self.layers.get("actor"):
            first_weight, _ = self.layers["actor"][0]
            if first_weight.ndim == 2:
                check_made_for_history(len(first_weight), players, self.history)
        architecture.check(self.layers, self.rules, self.critic is not None, self.history)
        if "critic" in self.layers:
            check_layers("critic", self.layers["critic"], feature_count(players, self.history), 1, players)

    @property
    def shape(self) -> dict[str, Any]:
        hidden = NETWORKS[self.network].hidden(self.layers)
        return super().shape | {"hidden": hidden, "activation": self.activation}

    def _numpy_network(self) -> Network:
        return NETWORKS[self.network].of(self.layers, ACTIVATIONS[self.activation], np)

    def logits(self, observations: Floats) -> Floats:
        return in_parts(self._numpy_network().logits, observations)

    def values(self, observations: Floats) -> Floats:
        return in_parts(self._numpy_network().values, observations)

    def to_bytes(self) -> bytes:
        tensors: dict[str, Any] = {}
        for name, stack in self.layers.items():
            tensors.update(tensors_of(name, stack))
        record = PolicyRecord(activation=self.activation, **self.record())
        return pack_weights(tensors, record)

    @classmethod
    def from_weights(cls, tensors: Tensors, metadata: Any) -> "PortablePolicy":
        """The policy in a file, from the file's tensors and its JSON metadata."""
        record = PolicyRecord.from_dict(metadata)
        stack_names = record.stacks
        if not stack_names:
            stack_names = sorted({key.partition(".")[0] for key in tensors})
        layers = {}
        for name in stack_names:
            stack = numbered_layers(tensors, name)
            if stack:
                layers[name] = stack
        return cls(layers=layers, activation=record.activation, **cls.fields_in(record))

    def may_be_transposed(self) -> bool:
        """Whether it was written by hand, with a square layer whose shape cannot show which way round it is."""
        if self.training:
            return False
        return any(len(weight) == len(bias) for weight, bias in self.layers["actor"])

"""Policies, which play by a network's logits. The portable one is saved as safetensors, and NumPy runs it."""

import abc
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

from twod_env import Games, InputError, Positions, Rules
from twod_env.checks import one_of, warn, whole_number
from twod_env.core import (
    MAX_PLAYERS,
    MIN_PLAYERS,
    OBSERVATION_VERSION,
    PASS,
    Doubles,
    Floats,
    Ints,
    States,
    batch_kernel,
    observation_size,
)
from twod_env.game import Agent, states_of

from ..networks.architectures import NETWORKS, Network
from ..storage.records import NetworkRecord, PolicyRecord
from ..storage.weights import Layers, Tensors, check_layers, numbered_layers, pack_weights, tensors_of
from .capabilities import certainly, weigh_actions

# Under the names of their classes in torch.nn, with its default arguments. They may work in place.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "ReLU": lambda x: np.maximum(x, np.zeros(x.shape[-1], np.float32), out=x),
    "Tanh": lambda x: np.tanh(x, out=x),
    "LeakyReLU": lambda x: np.maximum(x, np.float32(0.01) * x, out=x),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}
# What a network's values stand for: the logits of the seats' win shares, discounted win rewards, or points.
CRITICS = ("shares", "rewards", "points")
_RECORDED = ("network", "table_sizes", "training", "critic", "greedy")
_ROWS_AT_ONCE = 512  # so that a layer's output stays in the processor's cache


def one_blas_thread() -> Any:
    """A context. On products this small more threads only get in each other's way, and change the last digits."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def in_parts(function: Callable[[Floats], Floats], observations: Floats) -> Floats:
    with one_blas_thread():
        starts = range(0, max(len(observations), 1), _ROWS_AT_ONCE)
        return np.concatenate([function(observations[start : start + _ROWS_AT_ONCE]) for start in starts])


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


def softmax(logits: NDArray[Any]) -> NDArray[Any]:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@batch_kernel
def best_legal(states: States, logits: NDArray[Any], out: NDArray[np.int64]) -> None:
    """Legal whatever the logits are, NaN included."""
    for index in range(len(states)):
        best = PASS
        for action in range(1, logits.shape[1]):
            if states[index].legal >> action & 1 and logits[index, action] > logits[index, best]:
                best = action
        out[index] = best


class PolicyAgent(Agent):
    """Plays a policy's most likely legal action, or samples one. If its critic gives win shares, it can judge."""

    rules: Rules
    value_noise = 0.02  # about how far its critic's values of two moves can be from their true difference

    def __init__(self, name: str, policy: Policy, sample: bool | None = None) -> None:
        self.name, self.policy, self.rules, self.plays_any_size = name, policy, policy.rules, policy.plays_any_size
        self._sample, self._playing = sample, policy.rules
        self.reseed(0)

    def prepare(self, rules: Rules | None, sample: bool | None) -> None:
        """For play under these rules. None leaves either as it is."""
        self._sample, self._playing = self._sample if sample is None else sample, rules or self._playing
        sizes = self.policy.table_sizes or (self.rules.num_players,)
        if rules is not None and rules.num_players not in sizes:
            trained = ", ".join(map(str, sizes))
            warn(f"{self.name} was trained for {trained} players and not for {rules.num_players}, so it may be weaker")

    def __getattr__(self, name: str) -> Any:
        """So that `hasattr` says whether it can judge."""
        if name in ("values", "action_values") and self.policy.critic == "shares":
            return getattr(self, f"_{name}")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _samples_under(self, rules: Rules) -> bool:
        """Under sealed exits good play is mixed, and the greedy form of a policy says nothing of its mix."""
        return not self.policy.greedy and (rules.sealed_exits if self._sample is None else self._sample)

    @property
    def sample(self) -> bool:
        """Whether it samples under the rules that it was loaded for."""
        return self._samples_under(self._playing)

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self.sample

    def check_rules(self, rules: Rules) -> None:
        if not self.plays_any_size:
            check_players(self.name, self.rules, rules)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, games: Games) -> Ints:
        logits = self.policy.logits(games.observations())
        if self._samples_under(games.rules):
            logits += self._random.gumbel(size=logits.shape)
        if not self.policy.masked:
            asked = logits.argmax(axis=1)
            return np.where(games.action_masks()[np.arange(len(games)), asked], asked, PASS)
        actions = np.empty(len(games), np.int64)
        best_legal(states_of(games), logits, actions)
        return actions

    def probabilities(self, games: Games) -> Doubles:
        """The chances of the moves that it makes: the softmax if it samples, else 1 for the likeliest."""
        games = self._suitable(games, Games)
        if not self._samples_under(games.rules):
            return certainly(self.decide(games), games.rules)
        logits, masks = self.policy.logits(games.observations()).astype(np.float64), games.action_masks()
        chances = softmax(np.where(masks | (not self.policy.masked), logits, -np.inf))
        chances[:, PASS] += (chances * ~masks).sum(axis=1)
        return chances * masks

    def _values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share. As in training, the seat to act observes, or else the roller."""
        positions = self._suitable(positions, Positions)
        states, players = states_of(positions), positions.rules.num_players
        observers = np.where(states["legal"], states["polled"], states["roller"]).astype(np.int64)
        shares = softmax(self.policy.values(positions.observations(observers)).astype(np.float64))
        shares = np.take_along_axis(shares, (np.arange(players) - observers[:, None]) % players, axis=1)
        return np.where(positions.is_over[:, None], positions.win_shares(), shares)

    def _action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self._values, self._suitable(games, Games), self.probabilities)[0]


def check_players(name: str, trained_on: Rules, rules: Rules, flags: str = "") -> None:
    trained, wanted = trained_on.num_players, rules.num_players
    if trained != wanted:
        raise InputError(
            f"{name} was trained for {trained} players, but this game has {wanted}. "
            f"Use --players {trained}, or train one with: python train.py {flags}--players {wanted}"
        )

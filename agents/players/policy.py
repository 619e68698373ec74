"""The portable policy: an actor, and perhaps a critic, that NumPy runs, saved as safetensors."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl
from numpy.typing import NDArray

from twod_env import Game, Games, InputError, Rules
from twod_env.checks import brief, check_format, flag, one_of
from twod_env.core import OBSERVATION_VERSION, PASS, Doubles, Floats, Ints, States, batch_kernel, observation_size
from twod_env.game import Agent, states_of

from .capabilities import certainly
from .weights import Layers, Tensors, check_layers, numbered_layers, pack_weights, tensors_of

POLICY_VERSION = 1

# Under the names of their classes in torch.nn, with its default arguments. They may work in place.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "ReLU": lambda x: np.maximum(x, np.zeros(x.shape[1], np.float32), out=x),
    "Tanh": lambda x: np.tanh(x, out=x),
    "LeakyReLU": lambda x: np.maximum(x, np.float32(0.01) * x, out=x),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}
_ROWS_AT_ONCE = 512  # so that a layer's output stays in the processor's cache


def one_blas_thread() -> Any:
    """A context. On products this small more threads only get in each other's way, and change the last digits."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


@dataclasses.dataclass(frozen=True)
class Policy:
    """Two networks, each a list of (weight, bias) with weights as inputs x outputs. The critic may be empty.

    Attributes:
        rules: Those that it was trained on. A user's `.zip` gives the number of players alone.
        training: How it was made, as JSON data.
        greedy: The actor gives action values and not logits, so there is nothing to sample from.
    """

    actor: Layers
    critic: Layers
    activation: str
    rules: Rules
    training: dict[str, Any]
    greedy: bool = False

    def __post_init__(self) -> None:
        one_of("activation", self.activation, ACTIVATIONS)
        players = self.rules.num_players
        check_layers("actor", self.actor, observation_size(players), self.rules.num_actions, players)
        flag("its greedy", self.greedy)
        if self.critic:
            check_layers("critic", self.critic, observation_size(players), 1, players)

    def run(self, layers: Layers, observations: Floats) -> Floats:
        out = np.empty((len(observations), len(layers[-1][1])), np.float32)
        with one_blas_thread():
            for start in range(0, len(out), _ROWS_AT_ONCE):
                values = observations[start : start + _ROWS_AT_ONCE]
                for index, (weight, bias) in enumerate(layers):
                    values = (ACTIVATIONS[self.activation](values) if index else values) @ weight
                    values += bias
                out[start : start + _ROWS_AT_ONCE] = values
        return out

    def to_bytes(self) -> bytes:
        about = {
            "format": "twod-policy",
            "version": POLICY_VERSION,
            "observation_version": OBSERVATION_VERSION,
            "activation": self.activation,
            "rules": self.rules.to_dict(),
            "training": self.training,
            **({"greedy": True} if self.greedy else {}),
        }
        return pack_weights(tensors_of("actor", self.actor) | tensors_of("critic", self.critic), about)

    @classmethod
    def from_weights(cls, tensors: Tensors, about: Any) -> "Policy":
        check_format(about, "policy", POLICY_VERSION)
        try:
            if about["observation_version"] != OBSERVATION_VERSION:
                raise InputError(f"it reads observations of version {brief(about['observation_version'])}, not 0")
            if not isinstance(training := about.get("training", {}), dict):
                raise InputError("its record of training is damaged")
            actor, critic = numbered_layers(tensors, "actor"), numbered_layers(tensors, "critic")
            rules = Rules.from_dict(about["rules"])
            return cls(actor, critic, about["activation"], rules, training, about.get("greedy", False))
        except KeyError as error:
            raise InputError(f"{error} is missing from it") from None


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
    """Plays a policy's most likely legal action, or samples one."""

    rules: Rules

    def __init__(self, name: str, policy: Policy, sample: bool = False) -> None:
        self.name, self.policy, self.rules, self.sample = name, policy, policy.rules, sample
        self.reseed(0)

    @property
    def sample(self) -> bool:
        return self._sample and not self.policy.greedy

    @sample.setter
    def sample(self, wanted: bool) -> None:
        self._sample = wanted

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        return self.sample

    def check_rules(self, rules: Rules) -> None:
        check_players(self.name, self.rules, rules)

    def reseed(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def decide(self, games: Games) -> Ints:
        logits = self.policy.run(self.policy.actor, games.observations())
        if self.sample:
            logits += self._random.gumbel(size=logits.shape)
        actions = np.empty(len(games), np.int64)
        best_legal(states_of(games), logits, actions)
        return actions

    def probabilities(self, games: Games) -> Doubles:
        """The chances of the moves that it makes: the softmax if it samples, else 1 for the likeliest."""
        games = self._suitable(games, Games)
        if not self.sample:
            return certainly(self.decide(games), games.rules)
        logits = self.policy.run(self.policy.actor, games.observations()).astype(np.float64)
        logits[~games.action_masks()] = -np.inf
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def win_estimate(self, game: Game) -> float | None:
        """The critic's estimate of the win share of the seat to act, if it was trained on win rewards."""
        settings = self.policy.training.get("settings")
        if not isinstance(settings, dict) or settings.get("reward") != "win" or not self.policy.critic:
            return None
        value = float(self.policy.run(self.policy.critic, Games([game]).observations())[0, 0])
        players = game.rules.num_players
        return min(max((value * (players - 1) + 1) / players, 0.0), 1.0)


def check_players(name: str, trained_on: Rules, rules: Rules, flags: str = "") -> None:
    trained, wanted = trained_on.num_players, rules.num_players
    if trained != wanted:
        raise InputError(
            f"{name} was trained for {trained} players, but this game has {wanted}. "
            f"Use --players {trained}, or train one with: python train.py {flags}--players {wanted}"
        )

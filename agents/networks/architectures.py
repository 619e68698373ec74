"""The two networks of PPO. Each is written once, for NumPy to play and for torch and JAX to train.

A network maps observations to three things:
    logits: batch x actions, unmasked.
    values: batch x seats, from the observer on. Their softmax is each seat's share of the win.
    luck: batch x seats x OUTCOMES. What each outcome of the throw that is due would add to those values.

A network's weights are grouped in stacks. A stack is a named list of linear layers, such as "actor".
"""

import abc
import functools
import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import ClassVar, Self

from twod_env import InputError, Rules
from twod_env.core import HALVE, OUTCOMES
from twod_env.game import MAX_HISTORY, feature_count

from ..storage.layers import Layers, check_layers
from .seat_inputs import ENCODER_INPUTS, seat_inputs
from .seat_inputs import Array as Array
from .seat_kernels import TABLE_SIZE

Function = Callable[[Array], Array]
Shapes = dict[str, list[tuple[int, int]]]  # For each stack, the numbers of inputs and outputs of its layers.

_UNTARGETED_ACTIONS = HALVE  # The actions that have no target come first, and HALVE is the first that has one.
_ACTIONS_PER_TARGET = 2  # HALVE and EJECT


def _linear(weight: Array, bias: Array, inputs: Array) -> Array:
    outputs = inputs.reshape(-1, len(weight)) @ weight
    outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(bias))


def _layer_shapes(widths: Sequence[int]) -> list[tuple[int, int]]:
    """Return the shapes of the linear layers that lead from each of these widths to the next."""
    return list(itertools.pairwise(widths))


class Network(abc.ABC):
    """What a network computes, whichever library holds its weights.

    Args:
        layers: The linear layers of each stack, as functions.
        activation: The function that follows each hidden layer.
        xp: The library of the arrays: numpy, torch or jax.numpy.

    Attributes:
        plays_any_size: Whether the same weights can play with any number of players.
        reads_history: Whether it can read observations that show the other seats' last decisions.
        outputs: The stacks that end in an output. Their last layers start with small weights.
    """

    plays_any_size: ClassVar[bool] = False
    reads_history: ClassVar[bool] = False
    outputs: ClassVar[tuple[str, ...]] = ("actor", "aim", "value", "luck")

    def __init__(self, layers: Mapping[str, Sequence[Function]], activation: Function, xp: ModuleType) -> None:
        self.layers = layers
        self.activation = activation
        self.xp = xp

    @classmethod
    def of(cls, weights: Mapping[str, Layers], activation: Function, xp: ModuleType) -> Self:
        """Make the network from plain arrays: a weight and a bias for each layer of each stack."""
        layers = {}
        for stack, pairs in weights.items():
            layers[stack] = [functools.partial(_linear, weight, bias) for weight, bias in pairs]
        return cls(layers, activation, xp)

    @staticmethod
    @abc.abstractmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None, history: int = 0) -> Shapes:
        """Return the shapes of the layers, for these hidden widths.

        If training begins from saved weights, `start` has the names of their stacks. `history` is the number of
        each other seat's decisions in an observation.
        """

    @staticmethod
    @abc.abstractmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        """Return the hidden widths that `shapes` was given when these weights were made."""

    @abc.abstractmethod
    def forward(self, observations: Array) -> tuple[Array, Array, Array]:
        """Return the logits, the values and the luck."""

    @abc.abstractmethod
    def logits(self, observations: Array) -> Array:
        """Return the logits alone, which is all that playing needs."""

    def values(self, observations: Array) -> Array:
        """Return the values alone."""
        _, values, _ = self.forward(observations)
        return values

    @classmethod
    def check(cls, layers: Mapping[str, Layers], rules: Rules, with_critic: bool, history: int = 0) -> None:
        """Raise InputError unless these weights fit this network under `rules`.

        `with_critic` says whether the critic's stacks must be there, for a network that can play without them.
        """
        hidden = cls.hidden(layers)
        if not hidden:
            raise InputError("its hidden layers are missing")
        for stack, shapes in cls.shapes(hidden, rules, layers, history).items():
            inputs, _ = shapes[0]
            _, outputs = shapes[-1]
            check_layers(stack, layers.get(stack, []), inputs, outputs, rules.num_players)

    def _apply_hidden(self, layers: Sequence[Function], x: Array) -> Array:
        """Apply these layers, each followed by the activation."""
        for layer in layers:
            x = self.activation(layer(x))
        return x

    def _apply_stack(self, stack: str, x: Array) -> Array:
        """Apply a stack's layers, with the activation after all but the last."""
        *hidden_layers, last_layer = self.layers[stack]
        return last_layer(self._apply_hidden(hidden_layers, x))


class Mlp(Network):
    """A multilayer perceptron for one number of players.

    The critic, which is the stacks `value` and `luck`, reads the last hidden layer of `actor`. If training starts
    from an actor that has no critic, the critic gets hidden layers of its own, in the stack `tower`. A history is
    read flat, as so many more inputs.
    """

    reads_history = True

    @staticmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None, history: int = 0) -> Shapes:
        players = rules.num_players
        widths = [feature_count(players, history), *hidden]
        shapes = {
            "actor": _layer_shapes([*widths, rules.num_actions]),
            "value": [(widths[-1], players)],
            "luck": [(widths[-1], players * OUTCOMES)],
        }
        if start is not None and ("tower" in start or "value" not in start):
            shapes["tower"] = _layer_shapes(widths)
        return shapes

    @staticmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        hidden_layers = layers.get("actor", [])[:-1]
        return tuple(bias.size for _, bias in hidden_layers)

    def forward(self, observations: Array) -> tuple[Array, Array, Array]:
        *hidden_layers, logits_layer = self.layers["actor"]
        features = self._apply_hidden(hidden_layers, observations)
        logits = logits_layer(features)
        if "tower" in self.layers:
            features = self._apply_hidden(self.layers["tower"], observations)
        values = self._apply_stack("value", features)
        luck = self._apply_stack("luck", features).reshape(*values.shape, OUTCOMES)
        return logits, values, luck

    def logits(self, observations: Array) -> Array:
        return self._apply_stack("actor", observations)

    @classmethod
    def check(cls, layers: Mapping[str, Layers], rules: Rules, with_critic: bool, history: int = 0) -> None:
        """Raise InputError unless these weights fit. Without `with_critic`, an actor alone is enough."""
        players = rules.num_players
        check_layers("actor", layers.get("actor", []), feature_count(players, history), rules.num_actions, players)
        has_critic = any(stack in layers for stack in ("value", "luck", "tower"))
        if with_critic or has_critic:
            super().check(layers, rules, with_critic, history)


class Seats(Network):
    """A network whose weights do not depend on the number of players, as in Deep Sets. Its stacks are:

    - `encoder` encodes each seat, with the same weights for all seats.
    - `body` makes a summary of the position from the table, the observer's encoding and the mean of the others'.
    - `actor` gives the logits of the actions that have no target, from the summary.
    - `row` reads a seat's encoding and `view` reads the summary. Their sum is that seat's vector.
    - `aim` gives the logits of HALVE and EJECT at a seat, `value` its value and `luck` its luck, from its vector.
    """

    plays_any_size = True

    @staticmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None, history: int = 0) -> Shapes:
        seat_width = math.ceil(3 * hidden[0] / 8)
        return {
            "encoder": [(ENCODER_INPUTS, seat_width)],
            "body": _layer_shapes([TABLE_SIZE + 2 * seat_width, *hidden]),
            "actor": [(hidden[-1], _UNTARGETED_ACTIONS)],
            "view": [(hidden[-1], seat_width)],
            "row": [(seat_width, seat_width)],
            "aim": [(seat_width, _ACTIONS_PER_TARGET)],
            "value": [(seat_width, 1)],
            "luck": [(seat_width, OUTCOMES)],
        }

    @staticmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        return tuple(bias.size for _, bias in layers.get("body", []))

    def forward(self, observations: Array) -> tuple[Array, Array, Array]:
        summary, seat_vectors = self._encode(observations)
        logits = self._logits(summary, seat_vectors)
        values = self._values(seat_vectors)
        luck = self._apply_stack("luck", seat_vectors).swapaxes(0, 1)
        return logits, values, luck

    def logits(self, observations: Array) -> Array:
        summary, seat_vectors = self._encode(observations)
        return self._logits(summary, seat_vectors)

    def values(self, observations: Array) -> Array:
        _, seat_vectors = self._encode(observations)
        return self._values(seat_vectors)

    def _inputs(self, observations: Array) -> tuple[Array, Array]:
        """Return the table's features and the encoder's inputs. A subclass can override this to change them."""
        return seat_inputs(observations, self.xp)

    def _encode(self, observations: Array) -> tuple[Array, Array]:
        """Return the summary, batch x width, and the seats' vectors, seats x batch x width."""
        table, seats = self._inputs(observations)
        inputs, players, batch = seats.shape
        encodings = self._apply_hidden(self.layers["encoder"], seats.reshape(inputs, players * batch).T)
        by_seat = (players, batch, encodings.shape[1])

        observer, *others = encodings.reshape(by_seat)
        mean_of_others = sum(others[1:], start=others[0]) / len(others)
        body_inputs = self.xp.concatenate([table.T, observer, mean_of_others], axis=1)
        summary = self._apply_hidden(self.layers["body"], body_inputs)

        from_encodings = self._apply_stack("row", encodings).reshape(by_seat)
        from_summary = self._apply_stack("view", summary)
        return summary, self.activation(from_encodings + from_summary)

    def _logits(self, summary: Array, seat_vectors: Array) -> Array:
        players, batch, _ = seat_vectors.shape
        by_target = self._apply_stack("aim", seat_vectors)[1:]  # The observer cannot be its own target.
        targeted = by_target.swapaxes(0, 1).reshape(batch, _ACTIONS_PER_TARGET * (players - 1))
        untargeted = self._apply_stack("actor", summary)
        return self.xp.concatenate([untargeted, targeted], axis=1)

    def _values(self, seat_vectors: Array) -> Array:
        return self._apply_stack("value", seat_vectors)[:, :, 0].T


NETWORKS: dict[str, type[Network]] = {"mlp": Mlp, "seats": Seats}


def check_reads_history(network: str, history: int) -> None:
    """Raise InputError if there is a history, and `network` names one of NETWORKS that cannot read it."""
    if history and network in NETWORKS and not NETWORKS[network].reads_history:
        raise InputError(f"the network {network} cannot read a history. Use mlp, or a network of your own")


def check_made_for_history(inputs: int, players: int, history: int) -> None:
    """Raise InputError if a network with so many inputs was made for this table, but for another history."""
    for other_history in range(MAX_HISTORY + 1):
        if other_history != history and feature_count(players, other_history) == inputs:
            raise InputError(f"its {inputs} inputs are those of history={other_history}, not of history={history}")

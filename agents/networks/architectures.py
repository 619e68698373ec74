"""The two networks of PPO. Each is written once, for NumPy to play and for torch and JAX to train.

A network maps observations to three things:
    logits: batch x actions, unmasked.
    values: batch x seats, from the observer on. Their softmax is each seat's share of the win.
    luck: batch x seats x OUTCOMES. What each outcome of the throw that is due would add to those values.
"""

import abc
import functools
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from twod_env import InputError, Rules
from twod_env.core import HALVE, JOKERS, OUTCOMES, POINTS_SCALE, SEAT_FEATURES, TABLE_FEATURES, observation_size

from ..storage.weights import Layers, check_layers

Array = Any  # of NumPy, torch or JAX
Function = Callable[[Array], Array]
Shapes = dict[str, list[tuple[int, int]]]  # for each stack of linear layers by name, their inputs and outputs

_TABLE, _SEAT = len(TABLE_FEATURES), len(SEAT_FEATURES)
_DIE, _IS_DOUBLE, _BUSTS = map(TABLE_FEATURES.index, ("low_die", "roll_is_double", "roll_busts"))
_IN_ROUND, _IS_ROLLER, _JOKERS = map(SEAT_FEATURES.index, ("in_round", "is_roller", f"{JOKERS[0]}_jokers"))
_POINTS = [SEAT_FEATURES.index(name) for name in ("stake", "lead", "lead_if_all_bank", "lead_if_others_bust")]
_SCALES = (4, 256)  # Points are also given with so many, in place of POINTS_SCALE, mapped to a half.
_SEAT_INPUTS = _SEAT + len(_POINTS) * len(_SCALES) + 2 * len(JOKERS) + 1 + 4


def _linear(weight: Array, bias: Array, inputs: Array) -> Array:
    outputs = inputs.reshape(-1, len(weight)) @ weight
    outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(bias))


class Network(abc.ABC):
    """Stacks of linear layers by name, an activation, and `xp`, which is numpy, torch or jax.numpy."""

    plays_any_size: ClassVar[bool] = False
    outputs: ClassVar[tuple[str, ...]] = ("actor", "aim", "value", "luck")  # Their last layers start out small.

    def __init__(self, layers: Mapping[str, Sequence[Function]], activation: Function, xp: ModuleType) -> None:
        self.layers, self.activation, self.xp = layers, activation, xp

    @classmethod
    def of(cls, weights: Mapping[str, Layers], activation: Function, xp: ModuleType) -> Self:
        layers = {name: [functools.partial(_linear, *layer) for layer in stack] for name, stack in weights.items()}
        return cls(layers, activation, xp)

    @staticmethod
    @abc.abstractmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None) -> Shapes:
        """`start` names the stacks of the weights that training begins from, if there are any."""

    @staticmethod
    @abc.abstractmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        """The widths that `shapes` was given for these weights."""

    @abc.abstractmethod
    def forward(self, observations: Array) -> tuple[Array, Array, Array]: ...

    @abc.abstractmethod
    def logits(self, observations: Array) -> Array: ...

    def values(self, observations: Array) -> Array:
        return self.forward(observations)[1]

    def through(self, layers: Sequence[Function], x: Array) -> Array:
        for layer in layers:
            x = self.activation(layer(x))
        return x

    def output(self, stack: str, x: Array) -> Array:
        """With no activation after the stack's last layer."""
        *hidden, last = self.layers[stack]
        return last(self.through(hidden, x))

    @classmethod
    def check(cls, layers: Mapping[str, Layers], rules: Rules, with_critic: bool) -> None:
        """Refuse weights that are not those of such a network."""
        if not (hidden := cls.hidden(layers)):
            raise InputError("its hidden layers are missing")
        for name, shapes in cls.shapes(hidden, rules, layers).items():
            check_layers(name, layers.get(name, []), shapes[0][0], shapes[-1][1], rules.num_players)


class Mlp(Network):
    """A multilayer perceptron for one number of players.

    The critic shares the actor's hidden layers. If the actor was trained without it, it gets a `tower` of its own.
    """

    @staticmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None) -> Shapes:
        players = rules.num_players
        widths = [observation_size(players), *hidden]
        shapes = {
            "actor": [*itertools.pairwise([*widths, rules.num_actions])],
            "value": [(widths[-1], players)],
            "luck": [(widths[-1], players * OUTCOMES)],
        }
        if start is not None and ("tower" in start or "value" not in start):
            shapes["tower"] = [*itertools.pairwise(widths)]
        return shapes

    @staticmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        return tuple(bias.size for _, bias in layers.get("actor", [])[:-1])

    def forward(self, observations: Array) -> tuple[Array, Array, Array]:
        *hidden, actor = self.layers["actor"]
        x = self.through(hidden, observations)
        logits = actor(x)
        if "tower" in self.layers:
            x = self.through(self.layers["tower"], observations)
        values = self.output("value", x)
        return logits, values, self.output("luck", x).reshape(*values.shape, OUTCOMES)

    def logits(self, observations: Array) -> Array:
        return self.output("actor", observations)

    @classmethod
    def check(cls, layers: Mapping[str, Layers], rules: Rules, with_critic: bool) -> None:
        """An actor alone will do."""
        players = rules.num_players
        check_layers("actor", layers.get("actor", []), observation_size(players), rules.num_actions, players)
        if with_critic or layers.keys() & {"value", "luck", "tower"}:
            super().check(layers, rules, with_critic)


class Seats(Network):
    """One encoder reads every seat, so the weights do not depend on the number of players, as in Deep Sets.

    The body sees the table, the observer's row and the mean of the others' rows, and gives the moves that have no
    target. HALVE, EJECT, a seat's value and its luck come from that seat's row, joined with the body's view.
    """

    plays_any_size = True

    @staticmethod
    def shapes(hidden: Sequence[int], rules: Rules, start: Collection[str] | None = None) -> Shapes:
        width = -(-3 * hidden[0] // 8)
        return {
            "encoder": [(_SEAT_INPUTS + _TABLE, width)],
            "body": [*itertools.pairwise([_TABLE + 2 * width, *hidden])],
            "actor": [(hidden[-1], HALVE)],
            "view": [(hidden[-1], width)],
            "row": [(width, width)],
            "aim": [(width, 2)],
            "value": [(width, 1)],
            "luck": [(width, OUTCOMES)],
        }

    @staticmethod
    def hidden(layers: Mapping[str, Layers]) -> tuple[int, ...]:
        return tuple(bias.size for _, bias in layers.get("body", []))

    def forward(self, observations: Array) -> tuple[Array, Array, Array]:
        view, rows = self._encode(observations)
        return self._logits(view, rows), self._values(rows), self.output("luck", rows).swapaxes(0, 1)

    def logits(self, observations: Array) -> Array:
        return self._logits(*self._encode(observations))

    def values(self, observations: Array) -> Array:
        return self._values(self._encode(observations)[1])

    def _logits(self, view: Array, rows: Array) -> Array:
        aimed = self.output("aim", rows)[1:].swapaxes(0, 1).reshape(len(view), 2 * len(rows) - 2)
        return self.xp.concatenate([self.output("actor", view), aimed], axis=1)

    def _values(self, rows: Array) -> Array:
        return self.output("value", rows)[:, :, 0].T

    def _encode(self, observations: Array) -> tuple[Array, Array]:
        """The body's view, batch x width; and each seat's row, seats x batch x width."""
        table, seats = self._inputs(observations)
        players, batch = seats.shape[1:]
        encoded = self.through(self.layers["encoder"], seats.reshape(len(seats), players * batch).T)
        shape = (players, batch, encoded.shape[1])
        own, *others = encoded.reshape(shape)
        pooled = sum(others[1:], others[0]) / len(others)
        view = self.through(self.layers["body"], self.xp.concatenate([table.T, own, pooled], axis=1))
        return view, self.activation(self.output("row", encoded).reshape(shape) + self.output("view", view))

    def _inputs(self, observations: Array) -> tuple[Array, Array]:
        """Features x batch, and features x seats x batch. With the batch last, this takes a fraction of the time."""
        xp, (batch, size) = self.xp, observations.shape
        players, features = (size - _TABLE) // _SEAT, observations.T.flatten().reshape(size, batch)
        table, seats = features[:_TABLE], features[_TABLE:].reshape(players, _SEAT, batch).swapaxes(0, 1)

        def constant(values: Any) -> Array:  # JAX's traced arrays have no device.
            return xp.asarray(np.array(values, np.float32)[:, :, None], device=getattr(observations, "device", None))

        points = seats[_POINTS, :]
        size = abs(points)
        rescaled = [points / (size + (1 - size) * (half / POINTS_SCALE)) for half in _SCALES]
        # The jokers that a seat will hold if the roll stands.
        face = (1 - abs(6 * table[_DIE] - constant([[1], [2], [3], [4], [5], [6]]))).clip(min=0)  # one-hot
        held = seats[_JOKERS:] / (1 - seats[_JOKERS:].clip(max=0.9)) + face * (table[_IS_DOUBLE] * seats[_IS_ROLLER])
        jokers = [held.clip(max=1), (held - 1).clip(min=0, max=2)]
        would_bust = seats[_IN_ROUND][None] * table[_BUSTS]
        order = constant(np.transpose([[k == 0, k == 1, k / players, 2 / players] for k in range(players)]))
        shared = [xp.broadcast_to(each, (len(each), players, batch)) for each in (order, table[:, None])]
        return table, xp.concatenate([seats, *rescaled, *jokers, would_bust, *shared])


NETWORKS: dict[str, type[Network]] = {"mlp": Mlp, "seats": Seats}

"""Fitting the value network to targets: cross-entropy and Adam, written out.

The first layer is a sum of a few rows, and at this size torch's overhead would cost more than the arithmetic.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import JOKERS
from twod_env.core import BUST_WAYS, ODD_SUMS, Floats, Ints, States, batch_kernel

from ...search.features import (
    COUNT_ROWS,
    KNOTS,
    LATE_ROUNDS,
    MOST_ROWS,
    ODDS_ROWS,
    list_rows,
    number_count,
    table_rows,
    watched_seats,
)
from ...storage.weights import Layers

_HEIGHT = 0.4  # Many shapes add up in each unit, and taller ones would move it faster than the later layers.
_SCALES = 2.0 ** np.arange(1, 9)
_FREE = np.float32(0.3)  # A row's own part learns more slowly than the smooth shapes.
_MOMENTUM, _SMOOTHING = 0.9, 0.995
_WARM_UP = 200  # minibatches, over which the rate rises. The first large errors would else switch units off for good.


def _numbers() -> list[Any]:
    places = np.arange(len(KNOTS))
    return [
        np.sign(KNOTS),
        KNOTS == 0,
        *(np.tanh(KNOTS / scale) for scale in _SCALES),
        *(np.exp(-np.square(KNOTS / scale)) for scale in _SCALES),
        *(KNOTS % 2 * np.exp(-np.square(KNOTS / scale)) for scale in _SCALES[1:4]),
        *(np.exp(-np.square((places - centre) / 6)) for centre in places[3::6]),
    ]


def _stages(players: int) -> list[Any]:
    rounds, opener, inside = np.indices((LATE_ROUNDS + 1, players, 1 << watched_seats(players))).reshape(3, -1)
    return [
        *(rounds > each for each in range(LATE_ROUNDS)),
        *(opener == each for each in range(players)),
        *(inside >> bit & 1 for bit in range(watched_seats(players))),
    ]


def bases(players: int) -> list[tuple[int, Floats]]:
    """Smooth shapes for the first layer's rows. Learning a few of these is far quicker than learning each row alone.

    They are from the table's top to its bottom, as (how many blocks share a basis, its rows x shapes).
    """
    seen, held = np.arange(ODDS_ROWS), np.arange(COUNT_ROWS)
    blocks: list[tuple[int, list[Any]]] = [
        (1, _stages(players)),
        (1, [BUST_WAYS / 6, np.sqrt(BUST_WAYS / 6), *(0.5 * (seen >> bit & 1) for bit in range(len(ODD_SUMS)))]),
        (players * len(JOKERS), [held >= 0, np.log1p(held)]),
        (number_count(players), _numbers()),
    ]
    return [(count, _HEIGHT * np.array(shapes, np.float32).T.copy()) for count, shapes in blocks]


@batch_kernel
def _gather(states: States, table: Floats, rows: Ints, factors: Floats, counts: Ints, out: Floats) -> None:
    for index in range(len(states)):
        counts[index] = list_rows(states[index], rows[index], factors[index])
        for entry in range(counts[index]):
            row, factor = table[rows[index, entry]], factors[index, entry]
            for unit in range(len(row)):
                out[index, unit] += factor * row[unit]


@batch_kernel
def _scatter(errors: Floats, rows: Ints, factors: Floats, counts: Ints, table: Floats) -> None:
    for index in range(len(errors)):
        for entry in range(counts[index]):
            row, factor = table[rows[index, entry]], factors[index, entry]
            for unit in range(len(row)):
                row[unit] += factor * errors[index, unit]


@batch_kernel
def _adam(weights: Floats, gradient: Floats, mean: Floats, square: Floats, rate: np.float32) -> None:
    for index in range(len(weights)):
        slope = gradient[index] + np.float32(1e-15)  # Else an unused row's averages decay into slow denormals.
        mean[index] += np.float32(1 - _MOMENTUM) * (slope - mean[index])
        square[index] += np.float32(1 - _SMOOTHING) * (slope * slope - square[index])
        weights[index] -= rate * mean[index] / (np.sqrt(square[index]) + np.float32(1e-8))


class _Parts:
    """The named parts of one flat array, which holds the weights or their gradient."""

    def __init__(self, players: int, hidden: Sequence[int]) -> None:
        widths = [*hidden, players]
        smooth = [(count, basis.shape[1], hidden[0]) for count, basis in bases(players)]
        matrices = list(itertools.pairwise(widths))
        shapes = [(table_rows(players), hidden[0]), *smooth, *matrices, *((width,) for width in widths)]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self.flat = np.zeros(ends[-1], np.float32)
        self.free, *rest = (
            part.reshape(shape) for part, shape in zip(np.split(self.flat, ends[:-1]), shapes, strict=True)
        )
        self.smooth, self.matrices, self.biases = (
            rest[: len(smooth)],
            rest[len(smooth) : -len(widths)],
            rest[-len(widths) :],
        )


class Fitter:
    """The weights in the form in which they learn, with their optimiser.

    Attributes:
        arrays: All that a checkpoint must keep.
    """

    def __init__(self, players: int, hidden: Sequence[int], seed: int) -> None:
        self._bases, random = bases(players), np.random.default_rng(seed)
        self._weights, self._gradient = _Parts(players, hidden), _Parts(players, hidden)
        for part in self._weights.smooth:
            part[:] = random.normal(0, 0.05, part.shape)
        for matrix in self._weights.matrices:
            matrix[:] = random.normal(0, math.sqrt(2 / len(matrix)), matrix.shape)
        self._weights.matrices[-1] *= 0.1
        flat = self._weights.flat
        self.arrays: dict[str, NDArray[Any]] = {
            "weights": flat,
            "mean": np.zeros_like(flat),
            "square": np.zeros_like(flat),
            "steps": np.zeros(1, np.int64),
        }

    def adopt(self, layers: Layers) -> None:
        """Start from a trained network of the same widths."""
        weights = self._weights
        weights.flat.fill(0)
        weights.free[:] = layers[0][0] / _FREE
        for matrix, (weight, _) in zip(weights.matrices, layers[1:], strict=True):
            matrix[:] = weight
        for own, (_, bias) in zip(weights.biases, layers, strict=True):
            own[:] = bias

    def layers(self) -> Layers:
        """A copy of the weights, as a ValueNetwork takes them."""
        matrices = [self._table(), *(matrix.copy() for matrix in self._weights.matrices)]
        return [(matrix, bias.copy()) for matrix, bias in zip(matrices, self._weights.biases, strict=True)]

    def step(self, states: States, targets: Floats, learning_rate: float) -> float:
        """Learn from one minibatch, and return its mean squared error."""
        error, arrays = self._backpropagate(states, targets), self.arrays
        arrays["steps"] += 1
        steps = int(arrays["steps"][0])
        rate = learning_rate * min(steps / _WARM_UP, 1) * math.sqrt(1 - _SMOOTHING**steps) / (1 - _MOMENTUM**steps)
        _adam(arrays["weights"], self._gradient.flat, arrays["mean"], arrays["square"], np.float32(rate))
        return error

    def _blocks(self, table: Floats) -> Iterator[tuple[Floats, Floats]]:
        """Each basis, with the blocks of the table that share it."""
        start = 0
        for count, basis in self._bases:
            yield basis, table[start : start + count * len(basis)].reshape(count, len(basis), -1)
            start += count * len(basis)

    def _table(self) -> Floats:
        table = _FREE * self._weights.free
        for (basis, blocks), smooth in zip(self._blocks(table), self._weights.smooth, strict=True):
            blocks += basis @ smooth
        return table

    def _backpropagate(self, states: States, targets: Floats) -> float:
        weights, gradient, count = self._weights, self._gradient, len(states)
        listed = (
            np.empty((count, MOST_ROWS), np.int64),
            np.empty((count, MOST_ROWS), np.float32),
            np.empty(count, np.int64),
        )
        values, inputs = np.tile(weights.biases[0], (count, 1)), []
        _gather(states, self._table(), *listed, values)
        for matrix, bias in zip(weights.matrices, weights.biases[1:], strict=True):
            inputs.append(np.maximum(values, np.zeros(len(matrix), np.float32), out=values))
            values = inputs[-1] @ matrix
            values += bias
        shares = np.exp(values - values.max(axis=1, keepdims=True))
        misses = shares / shares.sum(axis=1, keepdims=True) - targets

        errors, ones = misses / np.float32(count), np.ones(count, np.float32)
        for layer in reversed(range(len(inputs))):
            np.matmul(ones, errors, out=gradient.biases[layer + 1])
            np.matmul(inputs[layer].T, errors, out=gradient.matrices[layer])
            errors = errors @ weights.matrices[layer].T
            errors *= inputs[layer] > 0
        np.matmul(ones, errors, out=gradient.biases[0])
        gradient.free.fill(0)
        _scatter(errors, *listed, gradient.free)
        for (basis, blocks), smooth in zip(self._blocks(gradient.free), gradient.smooth, strict=True):
            np.matmul(basis.T, blocks, out=smooth)
        gradient.free *= _FREE
        return float(np.square(misses).mean())

"""Fits the value network to targets, by cross-entropy and Adam.

The gradient is written out by hand. The first layer is a sum of a few rows of a table, and at this size torch's
overhead would cost more than the arithmetic.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twod_env.core import Floats, Ints, States

from ...networks.activations import relu
from ...search.features import MOST_ROWS, table_rows
from ...storage.layers import Layers
from .bases import Basis, table_bases
from .fitting_kernels import ADAM_BETA_1, ADAM_BETA_2, adam_step, add_row_gradients, add_selected_rows

_FREE_SCALE = np.float32(0.3)  # The free part of a row learns more slowly than its smooth part.
# The learning rate rises over this many minibatches. Otherwise the first large errors switch units off for good.
_WARM_UP_STEPS = 200


class _Parameters:
    """The network's parameters, or their gradient, as named views of one flat array.

    The first layer's table is the sum of a free part and a smooth part. bases.py explains the smooth part.

    Attributes:
        flat: All the numbers, in the order of the attributes below. Checkpoints store this array.
        free: Table rows x units of the first layer.
        smooth: For each basis, the weights of its shapes: blocks x shapes x units of the first layer.
        matrices: The weights of the later layers, each inputs x outputs.
        biases: The biases of all layers, the first included.
    """

    def __init__(self, players: int, hidden: Sequence[int], bases: Sequence[Basis]) -> None:
        widths = [*hidden, players]
        free_size = (table_rows(players), hidden[0])
        smooth_sizes = [(basis.blocks, basis.shapes.shape[1], hidden[0]) for basis in bases]
        matrix_sizes = list(itertools.pairwise(widths))
        bias_sizes = [(width,) for width in widths]
        all_sizes = [free_size, *smooth_sizes, *matrix_sizes, *bias_sizes]

        self.flat: Floats = np.zeros(sum(math.prod(size) for size in all_sizes), np.float32)
        self._numbers_taken = 0
        self.free = self._next_view(free_size)
        self.smooth = [self._next_view(size) for size in smooth_sizes]
        self.matrices = [self._next_view(size) for size in matrix_sizes]
        self.biases = [self._next_view(size) for size in bias_sizes]

    def _next_view(self, size: tuple[int, ...]) -> Floats:
        start = self._numbers_taken
        self._numbers_taken += math.prod(size)
        return self.flat[start : self._numbers_taken].reshape(size)


class _ForwardPass(NamedTuple):
    """The network's outputs for a minibatch, and what the backward pass needs.

    Attributes:
        rows, factors, counts: The rows of the table that each position selects, as fitting_kernels.py describes.
        activations: The outputs of each hidden layer.
        shares: Positions x seats: the predicted shares of the win.
    """

    rows: Ints
    factors: Floats
    counts: Ints
    activations: list[Floats]
    shares: Floats


class Fitter:
    """The value network's weights in the form in which they learn, with their optimiser.

    Attributes:
        arrays: All that a checkpoint must keep: the weights, Adam's two running means, and its count of steps.
    """

    def __init__(self, players: int, hidden: Sequence[int], seed: int) -> None:
        self._bases = table_bases(players)
        self._weights = _Parameters(players, hidden, self._bases)
        self._gradient = _Parameters(players, hidden, self._bases)
        self._initialise_weights(np.random.default_rng(seed))
        self.arrays: dict[str, NDArray[Any]] = {
            "weights": self._weights.flat,
            "mean": np.zeros_like(self._weights.flat),
            "square": np.zeros_like(self._weights.flat),
            "steps": np.zeros(1, np.int64),
        }

    def _initialise_weights(self, random: np.random.Generator) -> None:
        for smooth in self._weights.smooth:
            smooth[:] = random.normal(0, 0.05, smooth.shape)
        for matrix in self._weights.matrices:
            matrix[:] = random.normal(0, math.sqrt(2 / len(matrix)), matrix.shape)  # He's initialisation
        self._weights.matrices[-1] *= 0.1

    def load_layers(self, layers: Layers) -> None:
        """Start from a trained network of the same widths. Its whole table becomes the free part."""
        table, *matrices = [weight for weight, _ in layers]
        self._weights.flat.fill(0)
        self._weights.free[:] = table / _FREE_SCALE
        for matrix, trained_matrix in zip(self._weights.matrices, matrices, strict=True):
            matrix[:] = trained_matrix
        for bias, (_, trained_bias) in zip(self._weights.biases, layers, strict=True):
            bias[:] = trained_bias

    def layers(self) -> Layers:
        """Return a copy of the weights, as a ValueNetwork takes them."""
        matrices = [self._table(), *(matrix.copy() for matrix in self._weights.matrices)]
        return [(matrix, bias.copy()) for matrix, bias in zip(matrices, self._weights.biases, strict=True)]

    def step(self, states: States, targets: Floats, learning_rate: float) -> float:
        """Learn from one minibatch, and return the mean squared error that the network had on it."""
        squared_error = self._compute_gradient(states, targets)
        arrays = self.arrays
        arrays["steps"] += 1
        steps = int(arrays["steps"][0])
        rate = learning_rate * min(steps / _WARM_UP_STEPS, 1)
        bias_corrected_rate = rate * math.sqrt(1 - ADAM_BETA_2**steps) / (1 - ADAM_BETA_1**steps)
        adam_step(
            arrays["weights"], self._gradient.flat, arrays["mean"], arrays["square"], np.float32(bias_corrected_rate)
        )
        return squared_error

    def _compute_gradient(self, states: States, targets: Floats) -> float:
        """Set `_gradient` to the gradient of the mean cross-entropy, and return the mean squared error."""
        forward = self._forward(states)
        differences = forward.shares - targets  # This is the cross-entropy's gradient with respect to the logits.
        self._backward(forward, differences / np.float32(len(states)))
        return float(np.square(differences).mean())

    def _forward(self, states: States) -> _ForwardPass:
        weights = self._weights
        positions = len(states)
        rows = np.empty((positions, MOST_ROWS), np.int64)
        factors = np.empty((positions, MOST_ROWS), np.float32)
        counts = np.empty(positions, np.int64)
        outputs = np.tile(weights.biases[0], (positions, 1))
        add_selected_rows(states, self._table(), rows, factors, counts, outputs)

        activations = []
        for matrix, bias in zip(weights.matrices, weights.biases[1:], strict=True):
            activation = relu(outputs)
            activations.append(activation)
            outputs = activation @ matrix
            outputs += bias
        exponentials = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        shares = exponentials / exponentials.sum(axis=1, keepdims=True)
        return _ForwardPass(rows, factors, counts, activations, shares)

    def _backward(self, forward: _ForwardPass, errors: Floats) -> None:
        """Fill in `_gradient`, given the loss's gradient with respect to the logits."""
        gradient = self._gradient
        ones = np.ones(len(errors), np.float32)  # A product with ones sums over the positions faster than `sum`.
        for layer in reversed(range(len(forward.activations))):
            activation = forward.activations[layer]
            np.matmul(ones, errors, out=gradient.biases[layer + 1])
            np.matmul(activation.T, errors, out=gradient.matrices[layer])
            errors = errors @ self._weights.matrices[layer].T
            errors *= activation > 0
        np.matmul(ones, errors, out=gradient.biases[0])

        # `gradient.free` first takes the gradient of the whole table, from which those of both its parts follow.
        gradient.free.fill(0)
        add_row_gradients(errors, forward.rows, forward.factors, forward.counts, gradient.free)
        for basis, blocks, smooth in zip(self._bases, self._blocks_of(gradient.free), gradient.smooth, strict=True):
            np.matmul(basis.shapes.T, blocks, out=smooth)
        gradient.free *= _FREE_SCALE

    def _table(self) -> Floats:
        """Return the first layer's table: its free part plus its smooth part."""
        table = _FREE_SCALE * self._weights.free
        for basis, blocks, smooth in zip(self._bases, self._blocks_of(table), self._weights.smooth, strict=True):
            blocks += basis.shapes @ smooth
        return table

    def _blocks_of(self, table: Floats) -> list[Floats]:
        """Return, for each basis, a view of its part of `table`: blocks x rows of a block x units."""
        views = []
        start = 0
        for basis in self._bases:
            rows_per_block = len(basis.shapes)
            end = start + basis.blocks * rows_per_block
            views.append(table[start:end].reshape(basis.blocks, rows_per_block, -1))
            start = end
        return views

"""The activation functions that a saved policy may name, for NumPy."""

from collections.abc import Callable

import numpy as np

from twod_env.core import Floats


def relu(x: Floats) -> Floats:
    """Set the negative elements of `x` to 0, in place, and return `x`."""
    zeros = np.zeros(x.shape[-1], np.float32)  # NumPy compares with a row faster than with a single number.
    return np.maximum(x, zeros, out=x)


# Each has the name of its class in torch.nn, and that class's default arguments. Each may overwrite its input.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "ReLU": relu,
    "Tanh": lambda x: np.tanh(x, out=x),
    "LeakyReLU": lambda x: np.maximum(x, np.float32(0.01) * x, out=x),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}

"""The activation functions that a saved policy may name, for NumPy."""

from collections.abc import Callable

import numpy as np

from twod_env.core import (
    Floats,
)

# Under the names of their classes in torch.nn, with its default arguments. They may work in place.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "ReLU": lambda x: np.maximum(x, np.zeros(x.shape[-1], np.float32), out=x),
    "Tanh": lambda x: np.tanh(x, out=x),
    "LeakyReLU": lambda x: np.maximum(x, np.float32(0.01) * x, out=x),
    "ELU": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "SiLU": lambda x: x * (1 + np.tanh(x / 2)) / 2,
}

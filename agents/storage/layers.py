"""Stacks of linear layers, and the names of their tensors in a file.

A network has a few stacks, such as "actor" and "value". In a file, the first layer of the stack "actor" is the two
tensors "actor.0.weight" and "actor.0.bias". A weight has the shape inputs x outputs, which is the transpose of torch's.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twod_env import InputError
from twod_env.core import Floats

Tensors = Mapping[str, NDArray[Any]]  # arrays by their names in a file
Layers = list[tuple[Floats, Floats]]  # one stack: the weight and the bias of each layer, from the input on


def hidden_widths(layers: Layers) -> list[int]:
    """The number of outputs of each layer but the last."""
    return [len(bias) for _, bias in layers[:-1]]


def layers_of(tensors: Tensors, layer_names: list[str]) -> Layers:
    """Copies in float32 of the named layers, such as "actor.0". Raises `KeyError` if a tensor is missing."""
    layers = []
    for name in layer_names:
        weight = np.array(tensors[f"{name}.weight"], np.float32, order="C")
        bias = np.array(tensors[f"{name}.bias"], np.float32)
        layers.append((weight, bias))
    return layers


def numbered_layers(tensors: Tensors, stack: str) -> Layers:
    """Copies of all the layers of a stack, such as "actor". The list is empty if the tensors have no such stack."""
    tensor_count = sum(key.startswith(f"{stack}.") for key in tensors)
    layer_count = tensor_count // 2  # a weight and a bias each
    try:
        return layers_of(tensors, [f"{stack}.{index}" for index in range(layer_count)])
    except KeyError as error:
        raise InputError(f"{error} is missing from it") from None


def tensors_of(stack: str, layers: Layers) -> dict[str, Floats]:
    """The tensors of a stack by their names in a file. This is the inverse of `numbered_layers`."""
    tensors = {}
    for index, (weight, bias) in enumerate(layers):
        tensors[f"{stack}.{index}.weight"] = weight
        tensors[f"{stack}.{index}.bias"] = bias
    return tensors


def check_layers(stack: str, layers: Layers, inputs: int, outputs: int, players: int) -> None:
    """Raise `InputError` unless the layers lead from so many inputs to so many outputs, with finite weights.

    The name of the `stack` and the number of `players` are only for the message.
    """
    if not layers:
        raise InputError(f"it has no {stack}")
    width = inputs
    for weight, bias in layers:
        if not _is_layer_with_inputs(weight, bias, width):
            raise InputError(f"its {stack} does not fit the observation of {players} players")
        if not np.isfinite(weight).all() or not np.isfinite(bias).all():
            raise InputError(f"its {stack} has weights that are not finite")
        width = len(bias)
    if width != outputs:
        raise InputError(f"its {stack} has {width} outputs, not {outputs}")


def _is_layer_with_inputs(weight: Floats, bias: Floats, inputs: int) -> bool:
    if bias.ndim != 1 or len(bias) == 0:
        return False
    return weight.shape == (inputs, len(bias))

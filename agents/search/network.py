"""The value network, which gives each seat's share of the win in a position where a roll is due."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from twod_env import Rules
from twod_env.checks import whole_number
from twod_env.core import Floats

from ..storage.layers import Layers, Tensors, check_layers, numbered_layers, tensors_of
from ..storage.records import LookaheadRecord
from ..storage.weight_files import pack_weights
from .features import table_rows
from .network_kernels import FLOAT_BYTES, LANES, PackedNetwork

_CACHE_LINE_BYTES = 64


def most_jokers(players: int) -> int:
    """The most jokers on one line of a search that still keep the search quick, however many are held."""
    if players == 2:
        return 4
    if players <= 4:
        return 2
    return 1


@dataclasses.dataclass(frozen=True)
class ValueNetwork:
    """The weights of a value network, and how to search with it.

    Attributes:
        layers: (weight, bias) for each layer, with weights as inputs x outputs. ReLU comes between the layers. The
            softmax of the last layer is the seats' shares, from the roller on.
        rules: The rules that it was trained on.
        jokers_ahead: The most jokers that its search plays on one line.
        softness: If above 0, its search mixes a seat's moves by a softmax at this temperature.
        training: What the run that made it recorded, as JSON data.
    """

    layers: Layers
    rules: Rules
    jokers_ahead: int
    softness: float
    training: dict[str, Any]

    def __post_init__(self) -> None:
        players = self.rules.num_players
        check_layers("network", self.layers, table_rows(players), players, players)
        whole_number("its jokers_ahead", self.jokers_ahead, 0, most_jokers(players))

    @functools.cached_property
    def packed(self) -> PackedNetwork:
        """The network in the form that compiled code runs."""
        sizes = [table_rows(self.rules.num_players)]
        matrices = []
        for weight, bias in self.layers:
            inputs, outputs = weight.shape
            padded_outputs = math.ceil(outputs / LANES) * LANES
            matrix = np.zeros((sizes[-1] + 1, padded_outputs), np.float32)
            matrix[:inputs, :outputs] = weight
            matrix[-1, :outputs] = bias
            matrices.append(matrix.ravel())
            sizes.append(padded_outputs)
        weights = _empty_aligned(sum(len(matrix) for matrix in matrices))
        np.concatenate(matrices, out=weights)
        return PackedNetwork(weights, np.array(sizes))

    def to_bytes(self) -> bytes:
        """The contents of the network's file."""
        record = LookaheadRecord(
            rules=self.rules.to_dict(), jokers_ahead=self.jokers_ahead, softness=self.softness, training=self.training
        )
        return pack_weights(tensors_of("value", self.layers), record)

    @classmethod
    def from_weights(cls, tensors: Tensors, metadata: Any) -> "ValueNetwork":
        """The network in a file, from the file's tensors and its JSON metadata."""
        record = LookaheadRecord.from_dict(metadata)
        layers = numbered_layers(tensors, "value")
        return cls(layers, Rules.from_dict(record.rules), record.jokers_ahead, record.softness, record.training)


def _empty_aligned(length: int) -> Floats:
    """An array that starts on a line of the processor's cache, so that no vector in it straddles two lines."""
    memory = np.empty(length + _CACHE_LINE_BYTES // FLOAT_BYTES, np.float32)
    bytes_to_next_line = -memory.ctypes.data % _CACHE_LINE_BYTES
    start = bytes_to_next_line // FLOAT_BYTES
    return memory[start : start + length]

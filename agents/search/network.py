"""The value network: each seat's share of the win, in a position with a roll due."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np

from twod_env import Rules
from twod_env.checks import whole_number
from twod_env.core import Doubles, Floats, Ints, State, inlined, seat_after

from ..storage.records import LookaheadRecord
from ..storage.weights import Layers, Tensors, check_layers, numbered_layers, pack_weights, tensors_of
from .features import list_rows, table_rows
from .vectors import LANES, sum_rows


def most_jokers(players: int) -> int:
    """The most jokers on one line of a search that keep it quick, whatever is held."""
    return 4 if players == 2 else 2 if players <= 4 else 1


class Packed(NamedTuple):
    """A network for compiled code: each layer's rows and then its bias, all widened to whole vectors."""

    weights: Floats
    sizes: Ints  #: the rows of the table, then the width of each layer


@dataclasses.dataclass(frozen=True)
class ValueNetwork:
    """Layers of (weight, bias) with ReLU between them, and a softmax over the seats from the roller on.

    Attributes:
        jokers_ahead, softness: How to search with it; see `Search`.
        training: How it was made, as JSON data.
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
    def packed(self) -> Packed:
        sizes, parts = [len(self.layers[0][0])], []
        for weight, bias in self.layers:
            part = np.zeros((sizes[-1] + 1, -(-len(bias) // LANES) * LANES), np.float32)
            part[: len(weight), : len(bias)], part[-1, : len(bias)] = weight, bias
            sizes.append(part.shape[1])
            parts.append(part.ravel())
        room = np.empty(sum(map(len, parts)) + 16, np.float32)
        start = -room.ctypes.data % 64 // 4  # so that no vector straddles two lines of the processor's cache
        return Packed(np.concatenate(parts, out=room[start : start + len(room) - 16]), np.array(sizes))

    def to_bytes(self) -> bytes:
        record = LookaheadRecord(
            rules=self.rules.to_dict(), jokers_ahead=self.jokers_ahead, softness=self.softness, training=self.training
        )
        return pack_weights(tensors_of("value", self.layers), record)

    @classmethod
    def from_weights(cls, tensors: Tensors, about: Any) -> "ValueNetwork":
        record, layers = LookaheadRecord.from_dict(about), numbered_layers(tensors, "value")
        return cls(layers, Rules.from_dict(record.rules), record.jokers_ahead, record.softness, record.training)


@inlined
def estimate(network: Packed, state: State, rows: Ints, factors: Floats, sums: Floats, values: Doubles) -> None:
    """Fill in `values`, by seat. The other three arrays are scratch."""
    count, start = list_rows(state, rows, factors), 0
    for layer in range(len(network.sizes) - 1):
        inputs, width = network.sizes[layer], network.sizes[layer + 1]
        if layer:  # Most units are off, and their rows are skipped.
            count = 0
            for unit in range(inputs):
                rows[np.uint64(count)], factors[np.uint64(count)] = unit, sums[unit]
                count += int(sums[unit] > 0)
        rows[count], factors[count] = inputs, 1
        sum_rows(network.weights, start, rows, width, factors, count + 1, sums)
        start += (inputs + 1) * width

    players, highest, total = int(state.num_players), sums[0], 0.0
    for places in range(players):
        highest = max(highest, sums[places])
    for places in range(players):
        weight = math.exp(sums[places] - highest) if sums[places] < highest else 1.0
        values[seat_after(state, state.roller, places)] = weight
        total += weight
    for seat in range(players):
        values[seat] /= total

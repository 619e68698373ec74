"""The value network: each seat's share of the win, in a position with a roll due."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from twod_env import Rules
from twod_env.checks import whole_number
from twod_env.core import IS_COMPILED, Doubles, Floats, Ints, State, inlined, seat_after

from ..storage.records import LookaheadRecord
from ..storage.weights import Layers, Tensors, check_layers, numbered_layers, pack_weights, tensors_of
from .features import list_rows, table_rows

LANES = 32  # Every row's length is a multiple of this.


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


def _summing(size: int) -> Callable[..., int]:
    """A function that sums `size` columns of weighted rows, which is nearly all of the network's work.

    As a loop, Numba would keep the sums in memory and not in registers. It takes the addresses of its arrays, the
    bytes from one row to the next, and a count of 1 or more.
    """
    vector, lane, whole = ir.VectorType(ir.FloatType(), size), ir.IntType(32), ir.IntType(64)

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        weights, rows, stride, factors, count, out = arguments

        def load(kind: Any, address: Any, index: Any, step: Any) -> Any:
            place = builder.add(address, builder.mul(index, step))
            return builder.load(builder.inttoptr(place, kind.as_pointer()), align=4)

        entry, loop, end = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        index, total = builder.phi(whole), builder.phi(vector)
        row = load(vector, weights, load(whole, rows, index, whole(8)), stride)
        factor = builder.insert_element(vector(None), load(ir.FloatType(), factors, index, whole(4)), lane(0))
        factor = builder.shuffle_vector(factor, factor, ir.VectorType(lane, size)(None))
        next_total = builder.fadd(total, builder.fmul(row, factor, flags=["contract"]), flags=["contract"])
        next_index = builder.add(index, whole(1))
        for variable, first, later in ((index, whole(0), next_index), (total, vector(None), next_total)):
            variable.add_incoming(first, entry)
            variable.add_incoming(later, loop)
        builder.cbranch(builder.icmp_signed("<", next_index, count), loop, end)
        builder.position_at_end(end)
        builder.store(next_total, builder.inttoptr(out, vector.as_pointer()), align=4)
        return count

    def typed(_context: Any, weights: Any, rows: Any, stride: Any, factors: Any, count: Any, out: Any) -> Any:
        return numba.int64(*[numba.int64] * 6), generate

    return intrinsic(typed)


_sum_narrow, _sum_wide = _summing(LANES), _summing(2 * LANES)


@inlined
def sum_rows(weights: Floats, start: int, rows: Ints, width: int, factors: Floats, count: int, out: Floats) -> None:
    """`out[:width]` becomes the sum of the first `count` rows times their factors, in the matrix at `start`."""
    if IS_COMPILED:
        for column in range(0, width, 2 * LANES):
            source = np.int64(weights.ctypes.data) + 4 * (start + column)
            target = np.int64(out.ctypes.data) + 4 * column
            if column + LANES < width:
                _sum_wide(source, rows.ctypes.data, 4 * width, factors.ctypes.data, count, target)
            else:
                _sum_narrow(source, rows.ctypes.data, 4 * width, factors.ctypes.data, count, target)
    else:
        out[:width] = factors[:count] @ weights[start + width * rows[:count, None] + np.arange(width)]

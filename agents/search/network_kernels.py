"""The compiled forward pass of the value network.

Every layer is computed as a weighted sum of a few rows of its matrix. For the first layer those are the rows that the
position lists. For a later layer they are the rows of the units that ReLU leaves on.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from twod_env.core import IS_COMPILED, Doubles, Floats, Ints, State, inlined, seat_after

from .features import list_rows

LANES = 32  # Every layer is padded with zeros to a multiple of this many outputs, so that it fills whole vectors.
FLOAT_BYTES = 4
_INDEX_BYTES = 8


class PackedNetwork(NamedTuple):
    """A value network in the form that compiled code runs.

    Attributes:
        weights: The layers' matrices, one after another. Each has a row for every input, and a last row for the bias.
        sizes: The inputs of the first layer, and then the padded outputs of each layer.
    """

    weights: Floats
    sizes: Ints


@inlined
def estimate(network: PackedNetwork, state: State, rows: Ints, factors: Floats, sums: Floats, values: Doubles) -> None:
    """Fill `values` with the network's win share for each seat. `rows`, `factors` and `sums` are scratch."""
    count = list_rows(state, rows, factors)
    matrix_start = 0
    for layer in range(len(network.sizes) - 1):
        inputs = network.sizes[layer]
        outputs = network.sizes[layer + 1]
        if layer > 0:
            count = _list_active_units(sums, inputs, rows, factors)
        rows[count] = inputs  # the row of the bias
        factors[count] = 1
        _sum_rows(network.weights, matrix_start, outputs, rows, factors, count + 1, sums)
        matrix_start += (inputs + 1) * outputs
    _softmax_by_seat(state, sums, values)


@inlined
def _list_active_units(sums: Floats, units: int, rows: Ints, factors: Floats) -> int:
    """Apply ReLU, by listing the units whose sums are above 0. Return how many there are, which is usually few."""
    count = 0
    for unit in range(units):
        # For speed there is no branch: a unit that is off is overwritten. An unsigned index saves Numba's test for
        # a negative one.
        rows[np.uint64(count)] = unit
        factors[np.uint64(count)] = sums[unit]
        count += int(sums[unit] > 0)
    return count


@inlined
def _softmax_by_seat(state: State, logits: Floats, values: Doubles) -> None:
    """Fill `values`, which go by seat, with the softmax of `logits`, which run from the roller on."""
    players = int(state.num_players)
    highest = logits[0]
    for places in range(players):
        highest = max(highest, logits[places])
    total = 0.0
    for places in range(players):
        weight = math.exp(logits[places] - highest) if logits[places] < highest else 1.0
        values[seat_after(state, state.roller, places)] = weight
        total += weight
    for seat in range(players):
        values[seat] /= total


@inlined
def _sum_rows(weights: Floats, start: int, width: int, rows: Ints, factors: Floats, count: int, sums: Floats) -> None:
    """Fill `sums[:width]` with the sum of the first `count` of `rows`, each times its factor.

    The rows are those of the matrix that begins at `weights[start]` and is `width` wide.
    """
    if IS_COMPILED:
        row_bytes = FLOAT_BYTES * width
        for column in range(0, width, 2 * LANES):
            source = np.int64(weights.ctypes.data) + FLOAT_BYTES * (start + column)
            target = np.int64(sums.ctypes.data) + FLOAT_BYTES * column
            if column + LANES < width:
                _sum_wide_rows(source, rows.ctypes.data, row_bytes, factors.ctypes.data, count, target)
            else:
                _sum_narrow_rows(source, rows.ctypes.data, row_bytes, factors.ctypes.data, count, target)
    else:
        indices = start + width * rows[:count, None] + np.arange(width)
        sums[:width] = factors[:count] @ weights[indices]


def _make_row_summer(columns: int) -> Callable[..., int]:
    """Make an intrinsic that sums so many columns of weighted rows, which is nearly all of the network's work.

    It is written in LLVM's IR because the sums then stay in vector registers, where a loop in Numba keeps them in
    memory. Its arguments are whole numbers: the addresses of the arrays, the bytes from one row to the next, and a
    count of 1 or more. It does this:

        total = 0
        for index in range(count):
            total += matrix[rows[index], :columns] * factors[index]
        sums[:columns] = total
    """
    int32 = ir.IntType(32)
    int64 = ir.IntType(64)
    float32 = ir.FloatType()
    vector = ir.VectorType(float32, columns)
    zeros = vector(None)
    lane_0_everywhere = ir.VectorType(int32, columns)(None)

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        matrix, rows, row_bytes, factors, count, sums = arguments

        def load(value_type: Any, array: Any, index: Any, item_bytes: Any) -> Any:
            address = builder.add(array, builder.mul(index, item_bytes))
            pointer = builder.inttoptr(address, value_type.as_pointer())
            return builder.load(pointer, align=FLOAT_BYTES)

        entry = builder.block
        loop = builder.append_basic_block()
        end = builder.append_basic_block()
        builder.branch(loop)

        builder.position_at_end(loop)
        index = builder.phi(int64)
        total = builder.phi(vector)
        row_number = load(int64, rows, index, int64(_INDEX_BYTES))
        row = load(vector, matrix, row_number, row_bytes)
        factor = load(float32, factors, index, int64(FLOAT_BYTES))
        factor_in_lane_0 = builder.insert_element(zeros, factor, int32(0))
        factor_everywhere = builder.shuffle_vector(factor_in_lane_0, factor_in_lane_0, lane_0_everywhere)
        # "contract" lets the processor fuse the product and the sum.
        product = builder.fmul(row, factor_everywhere, flags=["contract"])
        next_total = builder.fadd(total, product, flags=["contract"])
        next_index = builder.add(index, int64(1))
        index.add_incoming(int64(0), entry)
        index.add_incoming(next_index, loop)
        total.add_incoming(zeros, entry)
        total.add_incoming(next_total, loop)
        builder.cbranch(builder.icmp_signed("<", next_index, count), loop, end)

        builder.position_at_end(end)
        builder.store(next_total, builder.inttoptr(sums, vector.as_pointer()), align=FLOAT_BYTES)
        return count

    def typed(_context: Any, matrix: Any, rows: Any, row_bytes: Any, factors: Any, count: Any, sums: Any) -> Any:
        argument_types = [numba.int64] * 6
        return numba.int64(*argument_types), generate

    return intrinsic(typed)


_sum_narrow_rows = _make_row_summer(LANES)
_sum_wide_rows = _make_row_summer(2 * LANES)

"""Weighted sums of rows, which are nearly all of the value network's work."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from twod_env.core import IS_COMPILED, Floats, Ints, inlined

LANES = 32  # Every row's length is a multiple of this.


def _summing(size: int) -> Callable[..., int]:
    """A function that sums `size` columns. As a loop, Numba would keep the sums in memory and not in registers.

    It takes the addresses of its arrays, the bytes from one row to the next, and a count of 1 or more.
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

"""Weighted sums of rows, which are nearly all of the value network's work."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from twod_env.core import Floats, Ints, inlined

LANES = 32  # Every row's length is a multiple of this.


def _summing(size: int) -> Callable[..., None]:
    """A function that sums `size` columns. As a loop, Numba would keep the sums in memory and not in registers."""

    def plainly(weights: Floats, start: int, rows: Ints, width: int, factors: Floats, count: int, out: Floats) -> None:
        out[:size] = factors[:count] @ weights[start + width * rows[:count, None] + np.arange(size)]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        weights, start, rows, width, factors, count, out = (
            context.make_array(kind)(context, builder, value).data if isinstance(kind, numba.types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector, index = ir.VectorType(ir.FloatType(), size), ir.IntType(32)
        total = cgutils.alloca_once(builder, vector)
        builder.store(vector(None), total)
        with cgutils.for_range(builder, count) as loop:
            at = builder.add(start, builder.mul(width, builder.load(builder.gep(rows, [loop.index]))))
            row = builder.load(builder.bitcast(builder.gep(weights, [at]), vector.as_pointer()), align=4)
            factor = builder.insert_element(vector(None), builder.load(builder.gep(factors, [loop.index])), index(0))
            factor = builder.shuffle_vector(factor, factor, ir.VectorType(index, size)(None))
            product = builder.fmul(row, factor, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(out, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    def typed(
        _context: Any, weights: Any, start: Any, rows: Any, width: Any, factors: Any, count: Any, out: Any
    ) -> Any:
        whole = numba.int64
        return numba.void(weights, whole, rows, whole, factors, whole, out), generate

    return plainly if numba.config.DISABLE_JIT else intrinsic(typed)


_sum_narrow, _sum_wide = _summing(LANES), _summing(2 * LANES)


@inlined
def sum_rows(weights: Floats, start: int, rows: Ints, width: int, factors: Floats, count: int, out: Floats) -> None:
    """`out[:width]` becomes the sum of the first `count` rows times their factors, in the matrix at `start`."""
    for column in range(0, width - LANES, 2 * LANES):
        _sum_wide(weights, start + column, rows, width, factors, count, out[column:])
    if width % (2 * LANES):
        _sum_narrow(weights, start + width - LANES, rows, width, factors, count, out[width - LANES :])

"""Runs a network on NumPy: on one thread, and in batches that fit the processor's cache."""

import contextlib
import functools
from collections.abc import Callable

import numpy as np
import threadpoolctl

from twod_env.core import Floats

_ROWS_AT_ONCE = 512  # A layer's output for this many rows stays in the processor's cache.


def one_blas_thread() -> contextlib.AbstractContextManager[object]:
    """Return a context in which NumPy multiplies matrices on one thread.

    On matrices as small as ours, more threads only get in each other's way, and they change the last digits.
    """
    limiter: contextlib.AbstractContextManager[object] = _blas_controller().limit(limits=1)
    return limiter


@functools.cache
def _blas_controller() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def in_parts(function: Callable[[Floats], Floats], observations: Floats) -> Floats:
    """Apply `function` to a few hundred observations at a time, and join its outputs."""
    # An empty batch gets one call too, which gives the output its shape.
    starts = range(0, max(len(observations), 1), _ROWS_AT_ONCE)
    with one_blas_thread():
        outputs = [function(observations[start : start + _ROWS_AT_ONCE]) for start in starts]
        return np.concatenate(outputs)

"""Running a network on NumPy: on one thread, and in batches that fit the processor's cache."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import threadpoolctl

from twod_env.core import (
    Floats,
)

_ROWS_AT_ONCE = 512  # so that a layer's output stays in the processor's cache


def one_blas_thread() -> Any:
    """A context. On products this small more threads only get in each other's way, and change the last digits."""
    return _blas().limit(limits=1)


@functools.cache
def _blas() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def in_parts(function: Callable[[Floats], Floats], observations: Floats) -> Floats:
    with one_blas_thread():
        starts = range(0, max(len(observations), 1), _ROWS_AT_ONCE)
        return np.concatenate([function(observations[start : start + _ROWS_AT_ONCE]) for start in starts])

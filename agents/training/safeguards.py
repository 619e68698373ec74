"""Checks that keep a run from writing a checkpoint that would be of no use."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from twod_env import InputError

from ..storage.weight_files import MAX_CHECKPOINT_BYTES

LOWER_THE_RATE = "Try a lower --learning-rate"
_BYTES_PER_NUMBER = 4


def check_finite(weights: Iterable[Any]) -> None:
    """Raise `InputError` if any of these arrays holds an infinity or a NaN."""
    if not all(np.isfinite(array).all() for array in weights):
        raise InputError(f"training diverged: its weights are not finite. {LOWER_THE_RATE}")


def check_resumable(numbers_saved: int, flags_to_lower: str) -> None:
    """Refuse a run whose checkpoint, with so many float32 numbers in it, would be too large to read again."""
    size = _BYTES_PER_NUMBER * numbers_saved
    if size > 0.99 * MAX_CHECKPOINT_BYTES:
        raise InputError(
            f"its checkpoint would take {size / 1e9:.1f} GB, and none above the limit of 1 GB can be resumed. "
            f"Lower {flags_to_lower}"
        )

"""Checking the weights of a mixture, which may come from any library's arithmetic."""

import numbers
import sys
from collections.abc import Collection, Mapping, Set
from typing import Any

from twod_env import InputError
from twod_env.checks import brief

# Alpha-rank or a linear program can leave a weight below 0 by up to this fraction of the largest, in float32 too.
_ROUNDING = 1e-6


def checked_weights(given: object, member_count: int) -> list[float]:
    """A weight for each member as a plain number, with 0 for one that rounding has made negative.

    Raises:
        InputError: The weights are negative, not finite, all 0 or not one for each member.
    """
    weights = _without_arrays(given)
    is_in_order = isinstance(weights, Collection) and not isinstance(weights, str | bytes | Mapping | Set)
    if not is_in_order or len(weights) != member_count:
        raise InputError(f"a mixture of {member_count} needs a list of as many weights, not {brief(weights)}")
    weights = [_without_arrays(weight) for weight in weights]
    for weight in weights:
        if not _is_finite_number(weight):
            raise InputError(f"a mixture's weights must be finite numbers, not {brief(weight)}")
    if min(weights) < -_ROUNDING * max(weights):
        raise InputError(f"a mixture's weights cannot be negative, as {min(weights)} is")
    if not any(weights):
        raise InputError("a mixture's weights cannot all be 0")
    return [max(0.0, float(weight)) for weight in weights]


def _without_arrays(value: Any) -> Any:
    """An array or a scalar of NumPy, JAX, torch or pandas as Python's own list or number. Anything else as it is."""
    return value.tolist() if hasattr(value, "tolist") else value


def _is_finite_number(value: Any) -> bool:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return False
    magnitude: Any = abs(value)
    return bool(magnitude <= sys.float_info.max)  # `math.isfinite` would raise for a huge integer.

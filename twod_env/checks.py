"""Checks of users' values. Each raises an InputError of one line that names the cause."""

import contextlib
import difflib
import numbers
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray


class InputError(ValueError):
    """The error for a bad argument, file or agent. The commands print it as one line, without a traceback."""


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int from `low` to `high`, inclusive. The error calls the value `name`."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # From NumPy, torch or JAX.
        value = value.item()
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        value = int(value)
        if low <= value and (high is None or value <= high):
            return value
    raise _not_in_range(name, value, low, high)


def _not_in_range(name: str, value: object, low: int, high: int | None) -> InputError:
    allowed = f"of {low:,} or more" if high is None else f"from {low:,} to {high:,}"
    return InputError(f"{name} must be a whole number {allowed}, not {brief(value)}")


def whole_numbers(what: str, values: object, shape: tuple[int, ...], low: int, high: int) -> NDArray[np.int64]:
    """Return `values` as a new int64 array of this shape, with entries from `low` to `high`, for compiled code.

    The array has a row for each game. `what` is the error's word for one entry, such as "action".
    """
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}s must have the shape {shape}, not {brief(values)}") from None
    if array.shape != shape:
        raise InputError(f"{what}s must have the shape {shape}, not {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{what}s must be integers, not {array.dtype}")
    if array.size and (array.min() < low or array.max() > high):
        out_of_range = (array < low) | (array > high)
        index = tuple(np.argwhere(out_of_range)[0])
        raise _not_in_range(f"the {what} for game {index[0]}", array[index].item(), low, high)
    return np.array(array, np.int64, order="C")


def flag(name: str, value: object) -> bool:
    """Return `value` as a bool. Only True and False are accepted."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(kind: str, value: object, known: Collection[str]) -> str:
    """Return `value` if it is among the `known` names. `kind` is the error's word for such a name, such as "joker"."""
    if not isinstance(value, str) or value not in known:
        raise InputError(f"unknown {kind} {brief(value)}.{did_you_mean(value, known)} Known: {', '.join(known)}")
    return value


def did_you_mean(value: object, known: Collection[str]) -> str:
    """A space and a sentence that suggests the known name closest to `value`. Empty if no name is close."""
    close = difflib.get_close_matches(str(value).lower(), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def brief(value: object) -> str:
    """A value as one short line, for an error message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 80 else f"{text[:77]}..."


@contextlib.contextmanager
def explaining(what: str) -> Iterator[None]:
    """Put `what` before the message of any InputError, to say which input it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error.__cause__

"""Checks of users' values. Each raises an InputError of one line that names the cause."""

import contextlib
import contextvars
import difflib
import enum
import importlib
import numbers
import os
import warnings
from collections.abc import Collection, Iterator, Mapping, Set
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
_collectors = contextvars.ContextVar[tuple[list[str], ...]]("collectors", default=())


class InputError(ValueError):
    """Something that a user got wrong. The commands print it as one line, and any bug of ours with its traceback."""


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int between `low` and `high`, inclusive."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # From NumPy, torch or JAX.
        value = value.item()
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        value = int(value)
        if low <= value and (high is None or value <= high):
            return value
    allowed = f"of {low:,} or more" if high is None else f"from {low:,} to {high:,}"
    raise InputError(f"{name} must be a whole number {allowed}, not {brief(value)}")


def whole_numbers(what: str, values: object, shape: tuple[int, ...], low: int, high: int) -> NDArray[np.int64]:
    """`values` as an array that is safe for compiled code, with a row for each game. `what` names one of them."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{what}s must have the shape {shape}, not {brief(values)}") from None
    if array.shape != shape:
        raise InputError(f"{what}s must have the shape {shape}, not {array.shape}")
    if array.size and array.dtype.kind not in "iu":
        raise InputError(f"{what}s must be integers, not {array.dtype}")
    if array.size and (array.min() < low or array.max() > high):
        place = tuple(np.argwhere((array < low) | (array > high))[0])
        whole_number(f"the {what} for game {place[0]}", array[place], low, high)
    return np.array(array, np.int64, order="C")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {brief(value)}")
    return bool(value)


def one_of(kind: str, value: object, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        raise InputError(f"unknown {kind} {brief(value)}.{nearest(value, known)} Known: {', '.join(known)}")
    return value


def nearest(value: object, known: Collection[str]) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    close = difflib.get_close_matches(str(value).lower(), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def brief(value: object) -> str:
    """A value as one short line, for an error message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 80 else f"{text[:77]}..."


def free_memory(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The bytes that the machine has free, or fewer if a container's limit leaves fewer."""
    import psutil

    free = psutil.virtual_memory().available
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):  # cgroup versions 2 and 1
        with contextlib.suppress(OSError, ValueError):  # There is no such file, or it says "max".
            free = min(free, int((groups / limit).read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def fits_in_memory(what: str, size: int) -> None:
    """Refuse work that needs more bytes than the machine has free, before the system kills us for it."""
    if size < 100_000_000:
        return
    if size > (free := free_memory()):
        raise InputError(f"{what} would need {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free")


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def need_extra(extra: str, module: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {module}. In the twod_env checkout, run: pip install ".[{extra}]"'
        ) from error


def plain(value: Any) -> Any:
    """With the collections, paths, enums, mixtures and NumPy values in it as JSON has them."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [*map(plain, value)]
    if isinstance(value, os.PathLike):
        return os.path.join(os.curdir, value)  # noqa: PTH118 (The dot tells a folder `odds` from the bot.)
    if isinstance(value, enum.Enum):
        return value.value
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else getattr(value, "twod_spelling", value)


def converted(data: object, schema: type[T]) -> T:
    """JSON data as the typed value that `schema` describes."""
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        raise InputError(f"it is damaged: {error}") from None


def check_version(found: object, kind: str, version: int) -> None:
    if whole_number(f"the {kind}'s version", found, 1) > version:
        raise InputError(f"the {kind} has version {found}, and this release reads {version}. Upgrade twod_env")


@contextlib.contextmanager
def explaining(what: str) -> Iterator[None]:
    """Put `what` before the message of any InputError, to say which input it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from error.__cause__


class Note(UserWarning):
    """Something that a user should know about a result. The commands print it as one line."""


def warn(message: str) -> None:
    for notes in _collectors.get():
        if message not in notes:
            notes.append(message)
    warnings.warn(message, Note, stacklevel=2)


@contextlib.contextmanager
def collecting_notes(notes: list[str]) -> Iterator[None]:
    """Add every note that is given inside to `notes`, so that a result can keep what the terminal shows."""
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield
    finally:
        _collectors.reset(token)


@contextlib.contextmanager
def note_if_it_fails(what: str) -> Iterator[None]:
    """For work on the side, whose failure must not end the main work."""
    try:
        yield
    except Exception as error:
        warn(f"could not make {what}: {type(error).__name__}: {' '.join(str(error).split())[:200]}")

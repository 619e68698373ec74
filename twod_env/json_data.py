"""Python values as JSON data, and JSON data as typed values."""

import enum
import os
from collections.abc import Mapping, Set
from typing import Any, TypeVar

import msgspec
import numpy as np

from .checks import InputError, whole_number

T = TypeVar("T")


def as_json_data(value: Any) -> Any:
    """Return `value` with its collections, paths, enums, mixtures and NumPy values turned into JSON's types."""
    if isinstance(value, Mapping):
        return {key: as_json_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [as_json_data(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.path.join(os.curdir, value)  # noqa: PTH118 (The dot tells a folder `odds` from the bot.)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return getattr(value, "twod_spelling", value)  # A mixture of agents is stored as the text that loads it.


def converted(data: object, schema: type[T]) -> T:
    """Convert JSON data to the type `schema`. Raises `InputError` if the data does not fit the type."""
    try:
        return msgspec.convert(data, schema)
    except msgspec.ValidationError as error:
        raise InputError(f"it is damaged: {error}") from None


def check_version(stored: object, kind: str, newest: int) -> None:
    """Refuse a stored version that is newer than this release reads. `kind` names the format, such as "replay"."""
    if whole_number(f"the {kind}'s version", stored, 1) > newest:
        raise InputError(f"the {kind} has version {stored}, and this release reads {newest}. Upgrade twod_env")

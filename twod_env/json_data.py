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
    """With the collections, paths, enums, mixtures and NumPy values in it as JSON has them."""
    if isinstance(value, Mapping):
        return {key: as_json_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | Set):
        return [*map(as_json_data, value)]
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

"""Snapshots of what any object holds, by which to tell whether a learner's attribute has changed or has come back."""

import collections
import hashlib
import inspect
import io
import threading
import types
import warnings
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import torch

from twod_env import BatchEnv
from twod_env.envs import Slots
from twod_env.game import Agent

from .algorithm import PPO, RENEWED_ATTRIBUTES
from .packing import has_state_dict

# A resumed run has new games and new opponents by design, and a learner's attributes are looked at one by one.
_NOT_LOOKED_INTO = (Slots, BatchEnv, Agent, PPO, type, types.ModuleType)
_COLLECTIONS = (list, tuple, set, frozenset, collections.deque)


class _WritesOutputError(Exception):
    """An object holds an open file or a thread, as a log's writer or a progress bar does. It is no learned state."""


def attribute_snapshots(ppo: PPO, left_out: Collection[str] = ()) -> dict[str, Any]:
    """Return a snapshot of each attribute of the learner that a resumed run should have as it is now."""
    renewed = {id(value): value for name, value in vars(ppo).items() if name in RENEWED_ATTRIBUTES}
    snapshots = {}
    for name, value in vars(ppo).items():
        if name in left_out:
            continue
        try:
            snapshots[name] = _snapshot(value, dict(renewed))
        except (_WritesOutputError, RecursionError):
            continue
    return snapshots


def digests_of_unsaved(ppo: PPO) -> dict[str, str]:
    """Return a digest of each attribute that a checkpoint lacks, unless a subclass's own `state_dict` sees to it."""
    snapshots = attribute_snapshots(ppo, left_out=PPO.state_dict(ppo).keys())
    return {name: _digest(snapshot).hex() for name, snapshot in snapshots.items()}


def _digest(snapshot: Any) -> bytes:
    if isinstance(snapshot, dict):
        content = b"".join(_digest([key, value]) for key, value in snapshot.items())
    elif isinstance(snapshot, list):
        content = b"".join(_digest(item) for item in snapshot)
    elif isinstance(snapshot, np.ndarray):
        content = snapshot.tobytes()
    else:
        content = repr(snapshot).encode()
    return hashlib.sha256(content).digest()


def _snapshot(value: Any, visited: dict[int, Any]) -> Any:
    """Copy what `value` holds into dicts, lists and arrays. `visited` has the objects to pass over, by their ids."""
    if value is None or isinstance(value, int | float | complex | np.generic | np.dtype):
        return value
    if isinstance(value, str | bytes | bytearray):
        return repr(value)
    if isinstance(value, torch.Tensor):
        return _as_array(value).copy()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.copy()
    if isinstance(value, io.IOBase | threading.Thread):
        raise _WritesOutputError
    if id(value) in visited or isinstance(value, _NOT_LOOKED_INTO):
        return type(value).__name__

    visited[id(value)] = value
    snapshot: Any
    if isinstance(value, Mapping) and all(isinstance(key, str | int) for key in value):
        snapshot = {key: _snapshot(item, visited) for key, item in value.items()}
    else:
        snapshot = [_snapshot(part, visited) for part in _parts_of(value)]
    if isinstance(value, set | frozenset):
        snapshot.sort(key=repr)
    if isinstance(value, (Mapping, *_COLLECTIONS)):
        del visited[id(value)]  # A collection that is held twice comes back as two, so it is copied each time.
    return snapshot


def _parts_of(value: Any) -> list[Any]:
    """Return the values that an object is made of, as far as Python shows them."""
    if has_state_dict(value):
        return [value.state_dict()]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, _COLLECTIONS):
        return list(value)
    if inspect.isgenerator(value):
        return [inspect.getgeneratorstate(value), inspect.getgeneratorlocals(value)]
    try:
        if inspect.isfunction(value):
            return [cell.cell_contents for cell in value.__closure__ or ()]
        with warnings.catch_warnings(action="ignore"):
            recipe = value.__reduce_ex__(4)  # This is what pickle would store of the object.
    except Exception:  # Each object that cannot be pickled, such as a lock, has its own way to refuse.
        return [type(value).__name__]
    if isinstance(recipe, str):
        return [recipe]
    _, arguments, *state_and_items = recipe
    contents = [list(part) if isinstance(part, Iterator) else part for part in state_and_items]
    return [type(value).__name__, arguments, *contents]


def is_restored(saved: Any, restored: Any) -> bool:
    """Return whether `restored` holds all that `saved` does, through any depth of dicts and lists."""
    if isinstance(saved, dict):
        if not isinstance(restored, dict):
            return False
        return all(is_restored(value, restored.get(key)) for key, value in saved.items())
    if isinstance(saved, list | tuple):
        if not isinstance(restored, list | tuple) or len(saved) != len(restored):
            return False
        return all(map(is_restored, saved, restored))
    if isinstance(restored, dict | list | tuple):
        return False
    saved_array = _as_array(saved)
    restored_array = _as_array(restored)
    if saved_array.shape != restored_array.shape:
        return False
    is_nan = saved_array != saved_array  # np.isnan would refuse strings and None.
    return bool(np.all((saved_array == restored_array) | is_nan))


def _as_array(value: Any) -> np.ndarray:
    if not isinstance(value, torch.Tensor):
        return np.asarray(value)
    tensor = value.detach().cpu().to_dense()
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy lacks types such as bfloat16.
        tensor = tensor.float()
    return tensor.numpy()

"""A disk cache of compiled code, in which anything stale, cut or damaged costs a compile and nothing more.

Numba's own cache watches one source file and trusts what it reads. It has no public way to change that, so this
builds on its private classes. pyproject.toml bounds its version, and if they change, code compiles in memory.
"""

import contextlib
import enum
import functools
import hashlib
import pickle
import sys
import types
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numba
import numpy as np

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")


def cache_on_disk(dispatcher: Any, options: Mapping[str, Any]) -> None:
    with contextlib.suppress(Exception):  # Also when no folder is writable.
        dispatcher._cache = _cache_class()(dispatcher.py_func, options)  # noqa: SLF001


@functools.cache
def _cache_class() -> type:
    from numba.core.caching import FunctionCache

    class Cache(FunctionCache):
        def __init__(self, function: Any, options: Mapping[str, Any]) -> None:
            super().__init__(function)
            self._cache_file = _CheckedFiles(Path(self.cache_path), function, options)

        def load_overload(self, sig: Any, target_context: Any) -> Any:
            # Numba would first load its whole compiler, half a second that code with no allocations never needs.
            with contextlib.suppress(Exception):
                return self._load_overload(sig, target_context)

        def save_overload(self, sig: Any, data: Any) -> None:
            with contextlib.suppress(Exception):
                super().save_overload(sig, data)

    return Cache


class _CheckedFiles:
    """A file for each signature. It starts with a checksum of its content and of all that it was compiled from."""

    def __init__(self, folder: Path, function: Any, options: Mapping[str, Any]) -> None:
        self._folder, self._function, self._options = folder, function, options

    def _path(self, key: Any) -> Path:
        signature, processor = key[:2]
        config = numba.config
        kind = repr((signature, processor, sys.version, numba.__version__, config.BOUNDSCHECK, config.OPT))
        # An entry imports its module by name, and `agents` and `twod_agents` share their files.
        name = f"{self._function.__module__}.{self._function.__name__}"
        return self._folder / f"{name}-{hashlib.sha256(kind.encode()).hexdigest()[:16]}.nbc"

    def _checksum(self, path: Path, content: bytes) -> bytes:
        origin = repr((path.name, self._options, np.__version__, [*_ingredients(self._function, (), set())]))
        return hashlib.sha256(origin.encode() + content).digest()

    def load(self, key: Any) -> Any:
        path = self._path(key)
        data = path.read_bytes()
        return pickle.loads(data[32:]) if data[:32] == self._checksum(path, data[32:]) else None

    def save(self, key: Any, data: Any) -> None:
        from numba.core.serialize import dumps

        path, content = self._path(key), dumps(data)
        scratch = path.with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            scratch.write_bytes(self._checksum(path, content) + content)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def _ingredients(value: Any, names: Sequence[str], seen: set[object]) -> Iterator[object]:
    """The code of a function, and of every function and constant that it reaches, as they are in memory.

    `names` are those that the code in hand mentions, and so the attributes that it may take from a module.
    """
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, types.ModuleType):
        yield value.__name__
        if value.__name__.partition(".")[0] not in _LIBRARIES and (value, *names) not in seen:
            seen.add((value, *names))
            yield from _ingredients([vars(value).get(name) for name in names], names, seen)
    elif isinstance(value, types.FunctionType) and value.__module__.partition(".")[0] not in _LIBRARIES:
        yield value.__qualname__
        if value not in seen:
            seen.add(value)
            codes = [*_nested(value.__code__)]
            yield [(c.co_code, c.co_names, [k for k in c.co_consts if k not in codes]) for c in codes]
            names = [name for code in codes for name in code.co_names]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _ingredients([*map(value.__globals__.get, names), enclosed, value.__defaults__], names, seen)
    elif isinstance(value, tuple | list):
        yield len(value)
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, enum.EnumType):
        yield value.__members__
    else:
        yield getattr(value, "__qualname__", value), getattr(value, "_fields", None)


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)

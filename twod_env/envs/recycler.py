"""Large result arrays without the page faults of fresh memory."""

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KEPT = 3
_SMALL_BYTES = 100_000  # Below this the allocator reuses memory by itself.


class Recycler:
    """Hands out empty arrays, and uses one's memory again only once nothing refers to it or to a view of it."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._shape, self._dtype = shape, dtype
        self._size = math.prod(shape) * np.dtype(dtype).itemsize
        self._lent: list[tuple[memoryview, weakref.ref[Any]]] = []

    def take(self) -> NDArray[Any]:
        if self._size < _SMALL_BYTES:
            return np.empty(self._shape, self._dtype)
        free = next((index for index, (_, borrower) in enumerate(self._lent) if borrower() is None), None)
        memory = np.empty(self._size, np.uint8).data if free is None else self._lent.pop(free)[0]
        # Its base is no array, so every view of it, however derived, keeps this one alive.
        array: NDArray[Any] = np.frombuffer(memory, self._dtype)
        self._lent = [*self._lent[1 - _KEPT :], (memory, weakref.ref(array))]
        return array.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)

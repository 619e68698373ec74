"""A transposition table for any function of positions."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from twod_env import Positions
from twod_env.core import Doubles, position_hashes
from twod_env.game import states_of

_REMEMBERED = 1 << 17


class Memo:
    """A function of positions that is asked about each only once, for as long as a transposition table holds it.

    The table goes to no other process, and threads take turns at it.
    """

    def __init__(self, function: Callable[[Any], Doubles]) -> None:
        self._function, self._lock = function, threading.Lock()
        self._hashes, self._known = np.full(_REMEMBERED, -1), np.empty((_REMEMBERED, 0))

    def __call__(self, positions: Positions) -> Doubles:
        hashes = position_hashes(states_of(positions), positions.rules.num_players)
        slots = hashes % _REMEMBERED
        with self._lock:
            found, new = self._known[slots], np.flatnonzero(self._hashes[slots] != hashes)
            if len(new):
                _, first, copies = np.unique(hashes[new], return_index=True, return_inverse=True)
                answers = self._function(positions[new[first]])[copies]
                if answers.shape[1] != found.shape[1]:  # They are the first, or are for another number of seats.
                    self._hashes[:], self._known, found = -1, np.empty((_REMEMBERED, answers.shape[1])), answers
                found[new], self._known[slots[new]], self._hashes[slots[new]] = answers, answers, hashes[new]
        return found

    def forget(self) -> None:
        """A network's last digits depend on its batch, so seeded games start with an empty table."""
        with self._lock:
            self._hashes[:] = -1

    def __reduce__(self) -> Any:
        return Memo, (self._function,)

"""A transposition table for any function of positions."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from twod_env import Positions
from twod_env.core import Doubles, position_hashes
from twod_env.game import states_of

_TABLE_SIZE = 1 << 17
_EMPTY = -1  # No position has this hash.


class Memo:
    """Wraps a function that gives a row of numbers for each position, and remembers its answers.

    A position's hash picks its entry in a table of fixed size, so a new position may push out an old one. Threads
    take turns at the table, and a pickled memo is empty.
    """

    def __init__(self, function: Callable[[Any], Doubles]) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._hashes = np.full(_TABLE_SIZE, _EMPTY)
        self._answers = np.empty((_TABLE_SIZE, 0))  # The first answers set the width.

    def __call__(self, positions: Positions) -> Doubles:
        hashes = position_hashes(states_of(positions), positions.rules.num_players)
        entries = hashes % _TABLE_SIZE
        with self._lock:
            answers = self._answers[entries]
            unknown = np.flatnonzero(self._hashes[entries] != hashes)
            if not len(unknown):
                return answers

            _, distinct, copies = np.unique(hashes[unknown], return_index=True, return_inverse=True)
            new_answers = self._function(positions[unknown[distinct]])[copies]
            width = new_answers.shape[1]
            if width == answers.shape[1]:
                answers[unknown] = new_answers
            else:
                # These are the first answers, or the first for this number of seats, so no position was known.
                self._hashes[:] = _EMPTY
                self._answers = np.empty((_TABLE_SIZE, width))
                answers = new_answers
            self._answers[entries[unknown]] = new_answers
            self._hashes[entries[unknown]] = hashes[unknown]
        return answers

    def forget(self) -> None:
        """Empty the table. Seeded games must start so, because a network's last digits depend on its batch."""
        with self._lock:
            self._hashes[:] = _EMPTY

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, (self._function,)

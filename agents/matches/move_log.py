"""A listener that keeps all moves of a block, so that its games can be played again."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twod_env.core import Ints
from twod_env.envs import Slots

from .listening import Listener, Moves, Outcomes


class _Columns(NamedTuple):
    """An entry for each move: the row of its game, the index of the agent that made it, and its action."""

    rows: NDArray[np.int32]
    agent_indices: NDArray[np.int32]
    actions: NDArray[np.int32]


class MoveLog(Listener[None]):
    """Keeps the moves that it hears. Ask it about them only once the games are over."""

    def __init__(self) -> None:
        self._heard: list[NDArray[np.int32]] = []

    def hear(self, moves: Moves) -> None:
        agent_indices = np.full(len(moves.rows), moves.agent_index)
        self._heard.append(np.stack([moves.rows, agent_indices, moves.actions], dtype=np.int32))

    def report(self, outcomes: Outcomes) -> None:
        """The moves are too many to send anywhere."""

    def actions_in(self, row: int) -> NDArray[np.int32]:
        """The actions of one game, in order."""
        return self._by_game.actions[self._by_game.rows == row]

    def play_again_round_by_round(self, slots: Slots, play: Callable[[Ints, Ints, Ints], None]) -> None:
        """Repeat the moves in `slots`, which hold the same games dealt anew. No game runs ahead by a round.

        `play(rows, agent_indices, actions)` must make the moves that it is given.
        """
        log = self._by_game
        next_move = np.searchsorted(log.rows, slots.all)
        while True:
            unfinished = np.flatnonzero(slots.states["legal"])
            if not len(unfinished):
                break
            rounds = slots.states["round_number"][unfinished]
            behind = unfinished[rounds == rounds.min()]
            due = next_move[behind]
            play(behind, log.agent_indices[due], log.actions[due].astype(np.int64))
            next_move[behind] += 1

    @functools.cached_property
    def _by_game(self) -> _Columns:
        """All moves, sorted by their game and otherwise in the order that they were made."""
        moves = np.hstack(self._heard)
        self._heard.clear()
        order = np.argsort(moves[0], kind="stable")
        return _Columns(*moves[:, order])

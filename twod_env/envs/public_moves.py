"""Decides when the other seats get to know a move.

A move is public at once, except for an answer in a sealed exit window, which waits until the window has closed.
"""

from typing import NamedTuple

import numpy as np

from ..core import EXIT, Bools, Ints
from ..game import Games, hide_sealed_answers, states_of


class SeenMoves(NamedTuple):
    """One move in each of some games of a batch.

    Attributes:
        rows: Which games of the batch.
        games: The positions before the moves, with sealed answers hidden. `games.to_act` are the seats that moved.
        actions: The moves.
    """

    rows: Ints
    games: Games
    actions: Ints

    def where(self, is_wanted: Bools) -> "SeenMoves":
        """The moves for which `is_wanted` is True."""
        return SeenMoves(self.rows[is_wanted], self.games[is_wanted], self.actions[is_wanted])


class PublicMoves:
    """Takes every move of a batch of games, and gives each back when it becomes public."""

    def __init__(self) -> None:
        self._waiting: list[SeenMoves] = []  # the answers in sealed windows that are still open, oldest first

    def add(self, rows: Ints, games: Games, actions: Ints) -> list[SeenMoves]:
        """Take a move that is about to be made in each of these games. Give all that it makes public, oldest first."""
        if not games.rules.sealed_exits:
            return [SeenMoves(rows, games, actions)]
        self._waiting.append(SeenMoves(rows, hide_sealed_answers(games), actions.copy()))
        stays_sealed = _leaves_exit_window_open(games, actions)
        return self._take_waiting(rows[~stays_sealed])

    def forget(self, rows: Ints) -> None:
        """Drop the answers that still wait in these games, which have been abandoned."""
        self._take_waiting(rows)

    def _take_waiting(self, rows: Ints) -> list[SeenMoves]:
        """Remove the waiting moves of these games, and give them."""
        if not len(rows):
            return []
        taken = []
        still_waiting = []
        for moves in self._waiting:
            is_taken = np.isin(moves.rows, rows)
            if is_taken.all():
                taken.append(moves)
            elif is_taken.any():
                taken.append(moves.where(is_taken))
                still_waiting.append(moves.where(~is_taken))
            else:
                still_waiting.append(moves)
        self._waiting = still_waiting
        return taken


def _leaves_exit_window_open(games: Games, actions: Ints) -> Bools:
    """For each game, whether the action is an answer in an exit window, and another seat has yet to answer."""
    is_open_before: Bools = states_of(games)["phase"] == EXIT
    is_open_after: Bools = states_of(games.play(actions))["phase"] == EXIT
    return is_open_before & is_open_after

"""Showing long games to the solver one round at a time."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.core import Ints
from twod_env.envs import Slots, Watcher


class RoundByRound:
    """Notes the moves of games that have just been dealt, and later plays them again for the watchers.

    The games of a batch drift many rounds apart, and the solver can keep only a few rounds' values. Here no game
    starts a round until all have ended the one before.
    """

    def __init__(self, slots: Slots, watchers: Sequence[Watcher]) -> None:
        self._slots, self._watchers = copy.deepcopy(slots), watchers
        self._moves: list[NDArray[np.int32]] = []

    def watch(self, agent: int, slots: Ints, _games: Games, actions: Ints) -> None:
        self._moves.append(np.stack([slots, np.full(len(slots), agent), actions], dtype=np.int32))

    def play_again(self) -> None:
        slots, moves = self._slots, np.hstack(self._moves)
        self._moves.clear()
        owners, agents, actions = moves[:, np.argsort(moves[0], kind="stable")]
        actions = actions.astype(np.int64)
        next_move = np.searchsorted(owners, slots.all)
        while len(live := np.flatnonzero(slots.states["legal"])):
            rounds = slots.states["round_number"][live]
            behind = live[rounds == rounds.min()]
            turns = agents[next_move[behind]]
            for agent in np.unique(turns).tolist():
                theirs = behind[turns == agent]
                for watcher in self._watchers:
                    watcher(agent, theirs, slots.games(theirs), actions[next_move[theirs]])
            slots.play(behind, actions[next_move[behind]])
            next_move[behind] += 1

"""The bot `rollout`: Monte Carlo search on top of `tactician`. Its play is frozen."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games, engine
from twod_env.compiler import batch_kernel
from twod_env.dice import mix, play_on
from twod_env.engine import States
from twod_env.rules import ACTION_NAMES, OVER

from .bots import SeededAgent
from .tactician import tactician_action

DEFAULT_PLAYOUTS = 200
MAX_PLAYOUTS = 100_000
_MOST_ACTIONS = len(ACTION_NAMES)


@batch_kernel
def _search(states: States, scratch: States, playouts: int, key: int, counter: int, out: NDArray[np.int64]) -> None:
    for index in range(len(states)):
        seat, habit = states[index].polled, tactician_action(states[index])
        best = -1.0
        for action in range(_MOST_ACTIONS):
            if not states[index].legal >> action & 1:
                continue
            wins = 0.0
            for playout in range(playouts):
                # Every action meets the same imagined dice, which takes much of the luck out of comparing them.
                dice = mix(mix(key, counter + index), playout)
                scratch[0] = states[index]
                state, move = scratch[0], action
                while True:
                    play_on(state, move, dice)
                    if state.phase == OVER:
                        break
                    move = tactician_action(state)
                wins += engine.win_share(state, seat)
            if wins > best or (wins == best and action == habit):
                best, out[index] = wins, action


class Rollout(SeededAgent):
    """Tries each legal action in `playouts` games that `tactician` finishes for every seat."""

    def __init__(self, name: str, playouts: int) -> None:
        self.name, self.playouts = name, playouts
        self.reseed(0)

    def act(self, games: Games) -> NDArray[np.int64]:
        out = np.empty(len(games), np.int64)
        scratch = engine.new_states(games.rules, 1)
        _search(games._states, scratch, self.playouts, self.key, self._take(len(games)), out)
        return out

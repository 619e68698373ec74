"""The bot `rollout`: Monte Carlo search on top of `tactician`. Its play is frozen."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.checks import whole_number
from twod_env.core import (
    ACTION_NAMES,
    OVER,
    State,
    States,
    batch_kernel,
    is_sealed,
    mix,
    play,
    play_on,
    reopen_sealed,
    subroutine,
    win_share,
)
from twod_env.game import new_states, states_of

from .bots import SeededAgent
from .tactician import tactician_action

MAX_PLAYOUTS = 100_000
_MOST_ACTIONS = len(ACTION_NAMES)


@subroutine
def _answer(state: State) -> None:
    play(state, tactician_action(state))


@batch_kernel
def _search(states: States, scratch: States, playouts: int, key: int, counter: int, out: NDArray[np.int64]) -> None:
    for index in range(len(states)):
        seat, habit = states[index].polled, tactician_action(states[index])
        scratch[1] = states[index]
        if is_sealed(scratch[1]):  # The earlier seats answer as they would in a playout.
            reopen_sealed(scratch[1])
            while scratch[1].polled != seat:
                _answer(scratch[1])
        best = -1.0
        for action in range(_MOST_ACTIONS):
            if not states[index].legal >> action & 1:
                continue
            wins = 0.0
            for playout in range(playouts):
                # Every action meets the same imagined dice, which takes much of the luck out of comparing them.
                dice = mix(mix(key, counter + index), playout)
                scratch[0] = scratch[1]
                state, move = scratch[0], action
                while True:
                    play_on(state, move, dice)
                    if state.phase == OVER:
                        break
                    move = tactician_action(state)
                wins += win_share(state, seat)
            if wins > best or (wins == best and action == habit):
                best, out[index] = wins, action


class Rollout(SeededAgent):
    """Tries each legal action in `playouts` games that `tactician` finishes for every seat."""

    is_random = True
    block_size = 24  # Small blocks keep a slow agent's workers evenly busy.

    def __init__(self, name: str, playouts: int = 200) -> None:
        self.name, self.playouts = name, whole_number("the N of rolloutN", playouts, 1, MAX_PLAYOUTS)
        self.reseed(0)

    def decide(self, games: Games) -> NDArray[np.int64]:
        out = np.empty(len(games), np.int64)
        scratch = new_states(games.rules, 2)
        _search(states_of(games), scratch, self.playouts, self.key, self._take(len(games)), out)
        return out

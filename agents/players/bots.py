"""The compiled bots. Papers quote results against them, so their play never changes."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.checks import whole_number
from twod_env.core import (
    ACTION_NAMES,
    BANK,
    BUST_WAYS,
    CAP,
    EXIT,
    OVER,
    PASS,
    Doubles,
    Ints,
    State,
    States,
    batch_kernel,
    below,
    count_children,
    inlined,
    is_sealed,
    mix,
    play,
    play_on,
    reopen_sealed,
    subroutine,
    win_share,
)
from twod_env.game import Agent, Stream, new_states, root_key, states_of

from .capabilities import certainly
from .mixing import draw_answers
from .tactician import tactician_action

RANDOM, HOLD, ODDS, TACTICIAN = range(4)
# The even sums, each times its ways out of 36: what one more roll is expected to add, times 36.
_EXPECTED_GAIN = 126
MAX_PLAYOUTS = 100_000
_MOST_ACTIONS = len(ACTION_NAMES)


@inlined
def banks_for_points(stake: int, odds_seen: int) -> bool:
    """Whether banking is worth more points than one more roll, and so than any number of them."""
    return stake * BUST_WAYS[odds_seen] > _EXPECTED_GAIN


@inlined
def random_action(state: State, bits: int) -> int:
    action, skip = -1, below(bits, count_children(state))
    while skip >= 0:
        action += 1
        skip -= int(state.legal) >> action & 1
    return action


@inlined
def bot_action(state: State, kind: int, threshold: int, key: int, counter: int) -> int:
    if kind == TACTICIAN:
        return tactician_action(state)
    if kind == RANDOM:
        return random_action(state, mix(key, counter))
    if state.phase != EXIT:
        return PASS
    stake = int(state.stakes[state.polled])
    banks = stake >= threshold if kind == HOLD else banks_for_points(stake, state.odds_seen)
    return BANK if banks else PASS


@batch_kernel
def _act(states: States, kind: int, threshold: int, key: int, counter: int, out: NDArray[np.int64]) -> None:
    for index in range(len(states)):
        out[index] = bot_action(states[index], kind, threshold, key, counter + index)


class SeededAgent(Agent):
    """An agent that draws from a counter-based stream, one number for each decision."""

    def reseed(self, seed: int) -> None:
        self.key, self._decisions = root_key(seed, Stream.AGENTS), 0

    def _take(self, decisions: int) -> int:
        """The counter of the first of so many decisions."""
        self._decisions += decisions
        return self._decisions - decisions

    def _draw_answers(self, games: Games, chances: Doubles) -> Ints:
        """BANK with these chances, and else PASS."""
        out = np.empty(len(games), np.int64)
        draw_answers(chances, games.to_act, self.key, self._take(len(games)), out)
        return out


class Bot(SeededAgent):
    block_size = None

    def __init__(self, name: str, kind: int, threshold: int = 0) -> None:
        self.name, self._kind, self.is_random = name, kind, kind == RANDOM
        self._threshold = whole_number("the N of holdN", threshold, 0, CAP)
        self.reseed(0)

    def bot_arguments(self) -> tuple[int, int, int]:
        """What `bot_action` takes, so that an evaluation can play this agent without leaving compiled code."""
        return self._kind, self._threshold, self.key

    def decide(self, games: Games) -> Ints:
        out = np.empty(len(games), np.int64)
        _act(states_of(games), *self.bot_arguments(), self._take(len(games)), out)
        return out

    def probabilities(self, games: Games) -> Doubles:
        games = self._suitable(games, Games)
        if not self.is_random:
            return certainly(self.decide(games), games.rules)
        masks = games.action_masks()
        return masks / masks.sum(axis=1, keepdims=True)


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
    """Monte Carlo search: it tries each legal action in `playouts` games that `tactician` finishes for every seat."""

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

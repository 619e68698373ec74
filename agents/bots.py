"""The compiled bots. Papers quote results against them, so their play never changes."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.agent import Agent
from twod_env.compiler import batch_kernel, inlined
from twod_env.dice import Stream, below, mix, root_key
from twod_env.engine import BUST_WAYS, State, States
from twod_env.rules import BANK, EXIT, PASS

from .tactician import tactician_action

RANDOM, HOLD, ODDS, TACTICIAN = range(4)
# The even sums, each times its ways out of 36: what one more roll is expected to add, times 36.
_EXPECTED_GAIN = 126


@inlined
def banks_for_points(stake: int, odds_seen: int) -> bool:
    """Whether banking is worth more points than one more roll, and so than any number of them."""
    return stake * BUST_WAYS[odds_seen] > _EXPECTED_GAIN


@inlined
def random_action(state: State, bits: int) -> int:
    count, rest = 0, int(state.legal)
    while rest:
        count, rest = count + 1, rest & rest - 1
    action, skip = -1, below(bits, count)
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


class Bot(SeededAgent):
    def __init__(self, name: str, kind: int, threshold: int = 0) -> None:
        self.name, self.kind, self.threshold = name, kind, threshold
        self.reseed(0)

    def act(self, games: Games) -> NDArray[np.int64]:
        out = np.empty(len(games), np.int64)
        _act(games._states, self.kind, self.threshold, self.key, self._take(len(games)), out)
        return out

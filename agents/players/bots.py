"""The compiled bots. Papers quote results against them, so their play never changes."""

import numpy as np
from numpy.typing import NDArray

from twod_env import Games
from twod_env.checks import whole_number
from twod_env.core import (
    CAP,
    Doubles,
    Ints,
)
from twod_env.game import Agent, CompiledBot, Stream, new_states, root_key, states_of

from .bot_kernels import (
    RANDOM,
    choose_bot_actions,
    choose_by_playouts,
)
from .probabilities import one_hot
from .sealed_kernels import draw_answers

MAX_PLAYOUTS = 100_000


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

    @property
    def compiled_bot(self) -> CompiledBot:
        return CompiledBot(self._kind, self._threshold, self.key)

    def decide(self, games: Games) -> Ints:
        out = np.empty(len(games), np.int64)
        choose_bot_actions(states_of(games), *self.compiled_bot, self._take(len(games)), out)
        return out

    def probabilities(self, games: Games) -> Doubles:
        games = self._checked(games, Games)
        if not self.is_random:
            return one_hot(self.decide(games), games.rules)
        masks = games.action_masks()
        return masks / masks.sum(axis=1, keepdims=True)


class RolloutBot(SeededAgent):
    """Monte Carlo search: it tries each legal action in `playouts` games that `tactician` finishes for every seat."""

    is_random = True
    block_size = 24  # Small blocks keep a slow agent's workers evenly busy.

    def __init__(self, name: str, playouts: int = 200) -> None:
        self.name, self.playouts = name, whole_number("the N of rolloutN", playouts, 1, MAX_PLAYOUTS)
        self.reseed(0)

    def decide(self, games: Games) -> NDArray[np.int64]:
        out = np.empty(len(games), np.int64)
        scratch = new_states(games.rules, 2)
        choose_by_playouts(states_of(games), scratch, self.playouts, self.key, self._take(len(games)), out)
        return out

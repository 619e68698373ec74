"""The bots, as agents. Their play is in `bot_kernels.py`, and never changes, because papers quote results by it.

A new bot need not be compiled: a subclass of `Agent` with a `name` and `decide` is enough. Nothing checks the answers
of a bot, so `decide` must give an int64 array of legal actions. It is asked in every window, and not only at exits.
"""

import numpy as np

from twod_env import Games
from twod_env.checks import whole_number
from twod_env.core import CAP, Doubles, Ints
from twod_env.game import CompiledBot, new_states, states_of

from .bot_kernels import RANDOM, choose_bot_actions, choose_by_playouts
from .probabilities import one_hot
from .seeded_agent import SeededAgent

MAX_PLAYOUTS = 100_000


class Bot(SeededAgent):
    """One of the simple bots: `random`, `holdN`, `odds` or `tactician`.

    These bots offer `compiled_bot`, so a match can play them inside compiled code, without calling `decide`.

    Args:
        name: What tables and replays call the bot.
        kind: RANDOM, HOLD, ODDS or TACTICIAN.
        threshold: The stake at which a HOLD bot banks.
    """

    block_size = None

    def __init__(self, name: str, kind: int, threshold: int = 0) -> None:
        self.name = name
        self.is_random = kind == RANDOM
        self._kind = kind
        self._threshold = whole_number("the N of holdN", threshold, 0, CAP)
        self.reseed(0)

    @property
    def compiled_bot(self) -> CompiledBot:
        return CompiledBot(self._kind, self._threshold, self.key)

    def decide(self, games: Games) -> Ints:
        actions = np.empty(len(games), np.int64)
        counter = self._count_decisions(len(games))
        choose_bot_actions(states_of(games), self._kind, self._threshold, self.key, counter, actions)
        return actions

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: the chance that the bot makes each move."""
        games = self._checked(games, Games)
        if not self.is_random:
            return one_hot(self.decide(games), games.rules)
        masks = games.action_masks()
        return masks / masks.sum(axis=1, keepdims=True)


class RolloutBot(SeededAgent):
    """A Monte Carlo search: it tries each legal action in `playouts` games that `tactician` finishes for every seat."""

    is_random = True
    block_size = 24  # Small blocks keep a slow agent's workers evenly busy.

    def __init__(self, name: str, playouts: int = 200) -> None:
        self.name = name
        self.playouts = whole_number("the N of rolloutN", playouts, 1, MAX_PLAYOUTS)
        self.reseed(0)

    def decide(self, games: Games) -> Ints:
        actions = np.empty(len(games), np.int64)
        scratch = new_states(games.rules, 2)
        counter = self._count_decisions(len(games))
        choose_by_playouts(states_of(games), scratch, self.playouts, self.key, counter, actions)
        return actions

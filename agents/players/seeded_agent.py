"""The base class of the agents whose random numbers are drawn in compiled code."""

import numpy as np

from twod_env import Games
from twod_env.core import Doubles, Ints
from twod_env.game import Agent, Stream, root_key

from .sealed_kernels import draw_answers


class SeededAgent(Agent):
    """An agent whose random numbers depend only on its `key` and on how many decisions it has made.

    A subclass calls `reseed(0)` when it is made.
    """

    def reseed(self, seed: int) -> None:
        self.key = root_key(seed, Stream.AGENTS)
        self._decisions_made = 0

    def _count_decisions(self, count: int) -> int:
        """Count so many more decisions, and give the number of the first."""
        first = self._decisions_made
        self._decisions_made += count
        return first

    def _draw_answers(self, games: Games, bank_chances: Doubles) -> Ints:
        """Draw BANK with these chances, and otherwise PASS."""
        answers = np.empty(len(games), np.int64)
        counter = self._count_decisions(len(games))
        draw_answers(bank_chances, games.to_act, self.key, counter, answers)
        return answers

"""The search of `champion-search`: it improves a policy by backward induction, with the policy's own critic.

The search goes through the windows before the next throw. A window is a phase in which the seats are asked in turn,
whether to bank or whether to play a joker. A line is one sequence of moves through those windows.
"""

import copy
import functools

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import BANK, Doubles, Ints
from twod_env.game import Agent

from ..players.memo import Memo
from ..players.probabilities import one_hot
from ..players.probe import stated_chances
from ..players.seeded_agent import SeededAgent
from ..players.walk import Walk, in_sealed_window

# The play of champion-search never changes, so neither do these three.
LINES = 16  # the most lines that are followed after each move
MARGIN = 0.005  # A seat plays the policy's move unless the search values another more than this much higher.
# Flattens the policy's probabilities, so that unlikely moves get lines too. No move is sampled at this temperature.
TEMPERATURE = 6.0


def best_moves(action_values: Doubles, default_moves: Ints, margin: float) -> Ints:
    """The default move of each game, or the move of the highest value if that is better by more than `margin`."""
    default_values = action_values[np.arange(len(default_moves)), default_moves]
    is_beaten = np.nanmax(action_values, axis=1) > default_values + margin
    return np.where(is_beaten, np.nanargmax(action_values, axis=1), default_moves)


def _flattened_chances(policy: Agent, games: Games) -> Doubles:
    """The policy's probabilities at TEMPERATURE. Sealed answers keep their true ones, since they are averaged."""
    chances = stated_chances(policy)(games)
    is_sealed = in_sealed_window(games)
    weights = np.where(is_sealed[:, None], chances, chances ** (1 / TEMPERATURE))
    return weights / weights.sum(axis=1, keepdims=True)


class WindowSearch(SeededAgent):
    """Tries each move, and plays on through the windows before the next throw, along the policy's likeliest lines.

    On those lines every seat takes the move that is best for itself. A sealed window has no backward induction, so
    there the agent samples the policy.

    Args:
        name: What tables and replays call the agent.
        policy: An agent with `values`. Its probabilities choose the lines, and its values judge their ends.
        lines: The most lines that are followed after each move.

    Attributes:
        walk: The search itself, which reviews also use.
    """

    block_size = 1024

    def __init__(self, name: str, policy: Agent, lines: int = LINES) -> None:
        self.name = name
        self.rules = policy.rules
        self.plays_any_size = policy.plays_any_size
        self.value_noise = policy.value_noise
        self._policy = copy.copy(policy)
        self._policy.prepare(None, sample=True)  # A greedy policy's probabilities would name only one move.
        self._weights = Memo(functools.partial(_flattened_chances, self._policy))
        self._critic = Memo(self._policy.values)
        self.walk = Walk(self._critic, self._weights, lines, MARGIN)
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        self._policy.check_rules(rules)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._weights.forget()
        self._critic.forget()

    def decide(self, games: Games) -> Ints:
        chances = self.probabilities(games)
        bank_chances = chances[:, BANK].copy()  # The kernel is compiled for contiguous arrays.
        sealed_answers = self._draw_answers(games, bank_chances)
        return np.where(in_sealed_window(games), sealed_answers, chances.argmax(axis=1))

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: the policy's probabilities in a sealed window, and elsewhere 1 for the search's move."""
        games = self._checked(games, Games)
        chances = self._weights(games)
        is_searched = ~in_sealed_window(games)
        if is_searched.any():
            policy_moves = chances[is_searched].argmax(axis=1)
            action_values = self.action_values(games[is_searched])
            moves = best_moves(action_values, policy_moves, MARGIN)
            chances[is_searched] = one_hot(moves, games.rules)
        return chances

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        return self.walk.from_positions(self._checked(positions, Positions))

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return self.walk.action_values(self._checked(games, Games))

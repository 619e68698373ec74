"""A policy under backward induction to the next throw, by its own critic. `champion-search` is one."""

import copy
import functools

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import BANK, Doubles, Ints
from twod_env.game import Agent

from ..players.bots import SeededAgent
from ..players.memo import Memo
from ..players.probabilities import one_hot
from ..players.probe import stated_chances
from ..players.walk import Walk, in_sealed_window

# champion-search never changes, and so neither do these.
LINES = 16
MARGIN = 0.005
TEMPERATURE = 6.0


def best_moves(shares: Doubles, usual: Ints, margin: float) -> Ints:
    """The usual move, unless another is better by more than the margin."""
    is_beaten = np.nanmax(shares, axis=1) > shares[np.arange(len(usual)), usual] + margin
    return np.where(is_beaten, np.nanargmax(shares, axis=1), usual)


def _tempered(policy: Agent, games: Games) -> Doubles:
    """The policy's chances, flattened so that unlikely moves get lines too. Sealed answers keep their own."""
    chances = stated_chances(policy)(games)
    weights = np.where(in_sealed_window(games)[:, None], chances, chances ** (1 / TEMPERATURE))
    return weights / weights.sum(axis=1, keepdims=True)


class WindowSearch(SeededAgent):
    """It tries each move, and lets every seat serve itself on the lines that the policy finds likeliest.

    A sealed window has no backward induction, so there it samples the policy.

    Args:
        policy: An agent with `values`.
        lines: The most that follow each move.
    """

    block_size = 1024

    def __init__(self, name: str, policy: Agent, lines: int = LINES) -> None:
        self.name, self.rules, self.plays_any_size = name, policy.rules, policy.plays_any_size
        self._policy, self.value_noise = copy.copy(policy), policy.value_noise
        self._policy.prepare(None, sample=True)
        self._weights, self._critic = Memo(functools.partial(_tempered, self._policy)), Memo(self._policy.values)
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
        answers = self._draw_answers(games, chances[:, BANK].copy())
        return np.where(in_sealed_window(games), answers, chances.argmax(axis=1))

    def probabilities(self, games: Games) -> Doubles:
        games = self._checked(games, Games)
        chances, is_open = self._weights(games), ~in_sealed_window(games)
        if is_open.any():
            moves = best_moves(self.action_values(games[is_open]), chances[is_open].argmax(axis=1), MARGIN)
            chances[is_open] = one_hot(moves, games.rules)
        return chances

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        return self.walk.from_positions(self._checked(positions, Positions))

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return self.walk.action_values(self._checked(games, Games))

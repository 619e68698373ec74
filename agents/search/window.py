"""A policy under backward induction to the next throw, by its own critic. `champion-search` is one."""

import copy
import functools
from typing import Any

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import BANK, Doubles, Ints

from ..players.bots import SeededAgent
from ..players.capabilities import certainly, value_noise
from ..players.walk import Memo, Walk, in_sealed_window

# champion-search never changes, and so neither do these.
LINES = 16
MARGIN = 0.005
TEMPERATURE = 3.0


def own_shares(values: Doubles, games: Games) -> Doubles:
    """Games x actions for the seat to act, out of games x actions x seats."""
    return values[np.arange(len(games)), :, games.to_act]


def best_moves(shares: Doubles, usual: Ints, margin: float) -> Ints:
    """The usual move, unless another is better by more than the margin."""
    return np.where(
        np.nanmax(shares, axis=1) > shares[np.arange(len(usual)), usual] + margin, np.nanargmax(shares, axis=1), usual
    )


def _tempered(policy: Any, games: Games) -> Doubles:
    """The policy's chances, flattened so that unlikely moves get lines too. Sealed answers keep their own."""
    chances = policy.probabilities(games)
    weights = np.where(in_sealed_window(games)[:, None], chances, chances ** (1 / TEMPERATURE))
    return weights / weights.sum(axis=1, keepdims=True)


class WindowSearch(SeededAgent):
    """It tries each move, and lets every seat serve itself on the lines that the policy finds likeliest.

    A sealed window has no backward induction, so there it samples the policy.

    Args:
        policy: An agent with `probabilities` and `values`.
    """

    block_size = 1024

    def __init__(self, name: str, policy: Any) -> None:
        self.name, self.rules, self.plays_any_size = name, policy.rules, policy.plays_any_size
        self._policy, self.value_noise = copy.copy(policy), value_noise(policy)
        if hasattr(policy, "prepare"):
            self._policy.prepare(None, sample=True)
        self._weights, self._critic = Memo(functools.partial(_tempered, self._policy)), Memo(self._policy.values)
        self.walk = Walk(self._critic, self._weights, LINES, MARGIN)
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        self._policy.check_rules(rules)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._weights.forget()
        self._critic.forget()

    def decide(self, games: Games) -> Ints:
        chances = self.probabilities(games)
        return np.where(
            in_sealed_window(games), self._draw_answers(games, chances[:, BANK].copy()), chances.argmax(axis=1)
        )

    def probabilities(self, games: Games) -> Doubles:
        games = self._suitable(games, Games)
        chances, is_open = self._weights(games), ~in_sealed_window(games)
        if is_open.any():
            moves = best_moves(self.action_values(games[is_open]), chances[is_open].argmax(axis=1), MARGIN)
            chances[is_open] = certainly(moves, games.rules)
        return chances

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        return self.walk.from_positions(self._suitable(positions, Positions))

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        games = self._suitable(games, Games)
        return own_shares(self.walk.after_moves(games), games)

"""Self-play that turns each position with a roll due into a target for the value network.

A target is the searched value, averaged over all 21 rolls (expectimax). To that is added a share of what the search
corrects in the network's values later in the game, as in TD(λ). No luck enters a target, so a few million are enough.
"""

import numpy as np

from twod_env import Rules
from twod_env.core import OVER, STATE, Floats, States
from twod_env.game import new_states

from ...search.lookahead import new_search
from ...search.network import ValueNetwork
from .selfplay_kernels import play_for_targets


class Lane:
    """One stream of games, played one after another. Lanes share nothing, so any thread can play any lane."""

    def __init__(self, rules: Rules, seed: int) -> None:
        self._game = new_states(rules, 1)
        self._game["phase"] = OVER  # So the first call of `play` deals a game.
        self._game_key = np.zeros(1, np.int64)
        self._random = np.random.default_rng(seed)

    def play(self, network: ValueNetwork, count: int, trace_decay: float) -> tuple[States, Floats]:
        """Play on for `count` rolls. Return the position before each roll, and its target from the roller on."""
        players = network.rules.num_players
        key = int(self._random.integers(2**62))
        positions = np.empty(count, STATE)
        targets = np.empty((count, players), np.float32)
        network_values = np.empty((count, players), np.float32)
        trace_weights = np.empty(count, np.float32)
        search = new_search(network)
        play_for_targets(
            search, self._game, self._game_key, key, trace_decay, positions, targets, network_values, trace_weights
        )
        # A correction can overshoot, and a share below 0 would reward a logit for falling without end.
        targets = targets.clip(min=1e-5)
        return positions, targets / targets.sum(axis=1, keepdims=True)

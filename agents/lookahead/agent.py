"""The look-ahead agent, of which the champions are instances."""

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent, states_of

from ..players.capabilities import certainly, values_after_actions
from ..players.policy import best_legal, check_players
from .network import ValueNetwork
from .search import new_search, search_all


class LookaheadAgent(Agent):
    """Plays the move that its search values most. With `rolls` the search goes so many rolls further."""

    rules: Rules
    block_size = 512

    def __init__(self, name: str, network: ValueNetwork, rolls: int = 0) -> None:
        self.name, self.network, self.rules, self._rolls = name, network, network.rules, rolls

    def check_rules(self, rules: Rules) -> None:
        check_players(self.name, self.rules, rules, "--method lookahead ")

    def decide(self, games: Games) -> Ints:
        actions = np.empty(len(games), np.int64)
        best_legal(states_of(games), self.action_values(games), actions)
        return actions

    def probabilities(self, games: Games) -> Doubles:
        return certainly(self.act(games), self.rules)

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        positions = self._suitable(positions, Positions)
        values = np.empty((len(positions), self.rules.num_players))
        search_all(new_search(self.network, self._rolls), states_of(positions), values)
        return values

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return values_after_actions(self.values, self._suitable(games, Games))

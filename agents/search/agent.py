"""The look-ahead agent, of which the champions are instances."""

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import Bools, Doubles, Ints
from twod_env.game import states_of

from ..players.bots import SeededAgent
from ..players.capabilities import banking, certainly, check_searchable, weigh_actions
from ..players.policy import best_legal, check_players
from .network import ValueNetwork
from .search import new_search, search_all


class LookaheadAgent(SeededAgent):
    """Plays the move that its search values most, or its mix in a sealed window.

    With `rolls` the search goes so many rolls further.
    """

    rules: Rules
    block_size = 512

    def __init__(self, name: str, network: ValueNetwork, rolls: int = 0) -> None:
        self.name, self.network, self.rules, self._rolls = name, network, network.rules, rolls
        self.is_random = self.rules.sealed_exits
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        check_searchable(rules)
        check_players(self.name, self.rules, rules, "--method lookahead ")

    def decide(self, games: Games) -> Ints:
        actions, mixed, chances = self._weigh(games)
        if mixed.any():
            actions[mixed] = self._draw_answers(games, chances)[mixed]
        return actions

    def probabilities(self, games: Games) -> Doubles:
        actions, mixed, chances = self._weigh(self._suitable(games, Games))
        found = certainly(actions, self.rules)
        found[mixed] = banking(chances[mixed], self.rules)
        return found

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        positions = self._suitable(positions, Positions)
        values = np.empty((len(positions), self.rules.num_players))
        search_all(new_search(self.network, self._rolls), states_of(positions), values)
        return values

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self.values, self._suitable(games, Games))[0]

    def _weigh(self, games: Games) -> tuple[Ints, Bools, Doubles]:
        """The best actions; the games that are matrix games; and in those the chance of banking."""
        (values, chances), actions = weigh_actions(self.values, games), np.empty(len(games), np.int64)
        best_legal(states_of(games), values, actions)
        return actions, ~np.isnan(chances), chances

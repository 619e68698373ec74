"""The agent that plays by an exact search (expectimax) to the next roll, where a value network takes over."""

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import STATE, Doubles, Ints, key_size
from twod_env.game import states_of

from ..players.action_values import check_searchable, weigh_actions
from ..players.policy_agent import check_players
from ..players.policy_kernels import best_legal
from ..players.probabilities import exit_probabilities, one_hot
from ..players.seeded_agent import SeededAgent
from .features import MOST_ROWS
from .lookahead_kernels import EMPTY, FRAME, Search, search_all
from .network import ValueNetwork

_SMALL_TABLE = 1 << 13  # entries, which are enough for two players who search through no roll
_LARGE_TABLE = 1 << 16


def new_search(network: ValueNetwork, rolls: int = 0) -> Search:
    """Allocate all that one thread needs to search with this network, through so many `rolls`."""
    players = network.rules.num_players
    packed = network.packed
    # Each joker can start a window afresh, and an eject that ends the round opens one more.
    windows_per_roll = 2 * network.jokers_ahead + 4
    longest_line = (rolls + 1) * windows_per_roll * (players + 2)
    table_size = _SMALL_TABLE if players == 2 and rolls == 0 else _LARGE_TABLE
    # A list of rows also holds the bias, and one row may be written beyond its end.
    scratch_size = max(MOST_ROWS, *packed.sizes[1:]) + 2
    return Search(
        network=packed,
        jokers=network.jokers_ahead,
        softness=network.softness,
        rolls=rolls,
        line=np.zeros(longest_line, STATE),
        frames=np.zeros(longest_line, FRAME),
        table_hashes=np.full(table_size, EMPTY),
        table_values=np.empty((table_size, players)),
        key=np.empty(key_size(players), np.int64),
        rows=np.empty(scratch_size, np.int64),
        factors=np.empty(scratch_size, np.float32),
        sums=np.empty(scratch_size, np.float32),
    )


class LookaheadAgent(SeededAgent):
    """Plays the move that its search values most. In a sealed window it draws its answer from the equilibrium.

    Args:
        name: What tables and replays call the agent.
        network: Values the positions at which the search stops.
        rolls: How many rolls the search goes through before it stops at the next. `champion-2p` goes through none.
    """

    rules: Rules
    block_size = 512

    def __init__(self, name: str, network: ValueNetwork, rolls: int = 0) -> None:
        self.name = name
        self.network = network
        self.rules = network.rules
        self.is_random = self.rules.sealed_exits
        self._rolls = rolls
        self.reseed(0)

    @property
    def model(self) -> ValueNetwork:
        return self.network

    def check_rules(self, rules: Rules) -> None:
        check_searchable(rules)
        check_players(self.name, self.rules, rules, "--method lookahead ")

    def decide(self, games: Games) -> Ints:
        weighed = weigh_actions(self.values, games)
        actions = _best_actions(games, weighed.values)
        is_mixed = ~np.isnan(weighed.bank_chances)
        if is_mixed.any():
            answers = self._draw_answers(games, weighed.bank_chances)
            actions[is_mixed] = answers[is_mixed]
        return actions

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: the equilibrium in a sealed window, and elsewhere 1 for the best move."""
        games = self._checked(games, Games)
        weighed = weigh_actions(self.values, games)
        probabilities = one_hot(_best_actions(games, weighed.values), self.rules)
        is_mixed = ~np.isnan(weighed.bank_chances)
        probabilities[is_mixed] = exit_probabilities(weighed.bank_chances[is_mixed], self.rules)
        return probabilities

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share."""
        positions = self._checked(positions, Positions)
        values = np.empty((len(positions), self.rules.num_players))
        search = new_search(self.network, self._rolls)
        search_all(search, states_of(positions), values)
        return values

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self.values, self._checked(games, Games)).values


def _best_actions(games: Games, action_values: Doubles) -> Ints:
    actions = np.empty(len(games), np.int64)
    best_legal(states_of(games), action_values, actions)
    return actions

"""The agent `perfect`, which plays and judges by the solved game."""

import numpy as np

from twod_env import Games, Positions, Rules
from twod_env.core import BANK, Doubles, Ints
from twod_env.game import states_of

from ..players.action_values import weigh_actions
from ..players.probabilities import exit_probabilities
from ..players.seeded_agent import SeededAgent
from .solvable import check_same_game, rules_to_solve
from .value_tables import SHORT_GAME, TOP_STAKE, tables_for


class Perfect(SeededAgent):
    """Plays exactly, and mixes under sealed exits. Of two equally good moves it takes the one worth more points.

    Making the agent solves the game, which by default is the standard one without jokers.
    """

    name = "perfect"
    rules: Rules
    block_size = 16_384

    def __init__(self, rules: Rules | None) -> None:
        self.rules = rules_to_solve(rules)
        self.is_random = self.rules.sealed_exits
        self.judges_by_round = self.rules.rounds > SHORT_GAME
        self._tables = tables_for(self.rules)
        grid = self._tables.strategy(0, progress=True).grid
        # A long evaluation does now and then meet a stake above TOP_STAKE, so values go as far as the table does.
        self._highest_valued_stake = 2 * grid.max_stake
        self.reseed(0)

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def decide(self, games: Games) -> Ints:
        return self._draw_answers(games, self._bank_chances(games))

    def probabilities(self, games: Games) -> Doubles:
        """Games x actions: the chance that it makes each move."""
        games = self._checked(games, Games)
        return exit_probabilities(self._bank_chances(games), self.rules)

    def values(self, positions: Positions) -> Doubles:
        """Positions x seats, in win share. Raises `InputError` for a stake that the table lacks."""
        return self._tables.values(self._checked(positions, Positions), self._highest_valued_stake)

    def action_values(self, games: Games) -> Doubles:
        """Games x actions, in win share for the seat to act. NaN where an action is illegal."""
        return weigh_actions(self.values, self._checked(games, Games)).values

    def _bank_chances(self, games: Games) -> Doubles:
        banks = self._likelier_actions(games) == BANK
        if not self.rules.sealed_exits:
            return banks.astype(np.float64)
        mixed_chances = self._tables.mixed_bank_chances(games, self._highest_valued_stake)
        return np.where(np.isnan(mixed_chances), banks, mixed_chances)

    def _likelier_actions(self, games: Games) -> Ints:
        actions = self._tables.strategy(0).actions(games, TOP_STAKE)
        scores = states_of(games)["scores"]
        has_odd_lead = (scores[:, 0] - scores[:, 1]) & 1
        if has_odd_lead.any():
            actions_at_odd_leads = self._tables.strategy(1).actions(games, TOP_STAKE)
            actions = np.where(has_odd_lead, actions_at_odd_leads, actions)
        return actions

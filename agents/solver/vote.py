"""The exploiter of a mixture in a solved game, in which the exact best responses to the members vote."""

from collections.abc import Sequence

import numpy as np

from twod_env import Games, Rules
from twod_env.core import BANK, PASS, Ints
from twod_env.game import Agent

from ..players.posterior import MixtureModel, PosteriorAgent
from .solvable import check_same_game


class VotingResponse(PosteriorAgent):
    """Banks if the best responses that would bank are those to members with most of the posterior.

    Args:
        name: What tables and replays call the agent.
        mixture: The mixture that is taken to hold the other seat.
        responders: The exact best response to each of its members.
        rules: The rules that those were solved for.
    """

    rules: Rules

    def __init__(self, name: str, mixture: MixtureModel, responders: Sequence[Agent], rules: Rules) -> None:
        super().__init__(mixture)
        self.name = name
        self.rules = rules
        self._responders = tuple(responders)

    def check_rules(self, rules: Rules) -> None:
        check_same_game(self.name, self.rules, rules)

    def decide(self, games: Games) -> Ints:
        rival_posteriors = self.posteriors(games)[np.arange(len(games)), 1 - games.to_act]
        would_bank = np.column_stack([responder.decide(games) == BANK for responder in self._responders])
        votes_to_bank = (rival_posteriors * would_bank).sum(axis=1)
        return np.where(votes_to_bank > 0.5, BANK, PASS)

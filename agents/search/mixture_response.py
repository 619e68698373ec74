"""The local best response to a mixture, which learns during a game which members it is up against."""

import functools

import numpy as np

from twod_env import Games, Rules
from twod_env.core import Doubles, Ints
from twod_env.game import Agent

from ..players.memo import Memo
from ..players.posterior import MixtureModel, PosteriorAgent
from ..players.probe import stated_chances
from ..players.walk import Walk
from .response import moves_beyond_the_judge


class LocalMixtureResponse(PosteriorAgent):
    """Plays as `LocalResponse` does, but expects of each other seat the members' moves, weighted by its posterior.

    Args:
        name: What tables and replays call the agent.
        mixture: The mixture that is taken to hold all the other seats.
        judge: An agent with `values`.
        rules: The rules to play under.
    """

    rules: Rules

    def __init__(self, name: str, mixture: MixtureModel, judge: Agent, rules: Rules) -> None:
        super().__init__(mixture)
        self.name = name
        self.rules = rules
        self._judge = judge
        self._judge_values = Memo(judge.values)
        self._judge_chances = Memo(stated_chances(judge))

    def check_rules(self, rules: Rules) -> None:
        for agent in (*self.mixture.members, self._judge):
            agent.check_rules(rules)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._judge.reseed(seed)
        self._judge_values.forget()
        self._judge_chances.forget()

    def decide(self, games: Games) -> Ints:
        expected_moves = functools.partial(self._expected_moves, self.posteriors(games))
        walk = Walk(self._judge_values, self._judge_chances, rival_weights=expected_moves)
        return moves_beyond_the_judge(walk.action_values(games), self._judge_chances(games), self._judge)

    def _expected_moves(self, posteriors: Doubles, games: Games, origins: Ints) -> Doubles:
        """Games x actions: the chance of each move in `games`, by the posteriors of the games that led to them."""
        mover_posteriors = posteriors[origins, games.to_act]
        expected: Doubles = np.einsum("gm,gma->ga", mover_posteriors, self.mixture.move_chances(games))
        return expected

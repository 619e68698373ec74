"""OpenSpiel's Monte Carlo tree search plays 2D, and our judge grades it."""

import sys

import numpy as np
from open_spiel.python.algorithms import mcts

import twod_agents
from twod_env.openspiel import state_of

SIMULATIONS, GAMES = map(int, sys.argv[1:] or (100, 20))


class Mcts:
    def reseed(self, seed):
        self.random = np.random.RandomState(seed)

    def choose(self, game):
        state, evaluator = state_of(game), mcts.RandomRolloutEvaluator(random_state=self.random)
        return mcts.MCTSBot(state.get_game(), 1, SIMULATIONS, evaluator, random_state=self.random).step(state)


for agent in (Mcts(), "random"):
    graded = twod_agents.grade(agent, games=GAMES)
    print(f"{graded.agent} gives away {graded.gap:.3f} of a win a game ({graded.ci95[0]:.3f} to {graded.ci95[1]:.3f})")

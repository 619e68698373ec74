"""OpenSpiel's Monte Carlo tree search plays 2D, and our judge grades it."""

import argparse

import numpy as np
from open_spiel.python.algorithms import mcts

import twod_agents
from twod_env.openspiel import state_of

EXPLORATION = 1  # the constant of UCT


class Mcts:
    """An agent that searches each move anew, and values a leaf by one random game."""

    def __init__(self, simulations):
        self.simulations = simulations
        self.rng = np.random.RandomState()

    def reseed(self, seed):
        """An evaluation calls this, so that its results can be repeated."""
        self.rng = np.random.RandomState(seed)

    def choose(self, game):
        state = state_of(game)
        evaluator = mcts.RandomRolloutEvaluator(random_state=self.rng)
        bot = mcts.MCTSBot(state.get_game(), EXPLORATION, self.simulations, evaluator, random_state=self.rng)
        return bot.step(state)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulations", nargs="?", type=int, default=100)
    parser.add_argument("games", nargs="?", type=int, default=20)
    args = parser.parse_args()

    for agent in (Mcts(args.simulations), "random"):
        grade = twod_agents.grade(agent, games=args.games)
        low, high = grade.ci95
        print(f"{grade.agent} gives away {grade.gap:.3f} of a win a game ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()

"""Policy-space response oracles (PSRO) under sealed exits.

Each generation trains a best response to the population's equilibrium, and the response then joins the population.
"""

import argparse

import numpy as np
from scipy.optimize import linprog

import twod_agents
import twod_env
from twod_agents.training import Settings, train


def equilibrium(shares):
    """The maximin weights of the rows, where `shares[i, j]` is the win share of agent i against agent j."""
    # The usual linear program of a zero-sum game: minimise sum(x), where x @ payoffs >= 1 in every column.
    payoffs = 1 + shares  # They must be positive.
    ones = np.ones(len(shares))
    solution = linprog(ones, A_ub=-payoffs.T, b_ub=-ones)
    weights = solution.x.clip(0)
    return weights / weights.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generations", nargs="?", type=int, default=4)
    parser.add_argument("steps", nargs="?", type=int, default=300_000, help="the steps of each response")
    parser.add_argument("rounds", nargs="?", type=int, default=5, help="the rounds of a game")
    args = parser.parse_args()

    rules = twod_env.Rules(jokers=(), sealed_exits=True, rounds=args.rounds)
    # A best response has no need to mix, so its entropy bonus is small.
    settings = Settings(steps=args.steps, entropy=0.02, learning_rate=8e-3, envs=128, batch_size=512, curve_against=())
    population = ["hold20"]
    weights = [1]
    for generation in range(args.generations):
        mixture = twod_agents.Mixture(population, weights)
        response = train(rules, settings.changed(opponent=mixture, seed=generation), progress=False)
        population.append(response.folder)

        shares = twod_agents.payoffs(population, rules, games=2000, progress=False).tensors[0]
        response_share = shares[-1, :-1] @ weights  # PSRO has converged when no response takes more than 0.5.
        weights = equilibrium(shares)
        print(f"generation {generation} takes {response_share:.3f} from the mixture. New weights: {weights.round(2)}")
    print(twod_agents.Mixture(population, weights))


if __name__ == "__main__":
    main()

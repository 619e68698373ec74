"""Policy-space response oracles (PSRO) under sealed exits: psro.py [GENERATIONS [STEPS [ROUNDS]]]

Each generation trains a best response to the population's equilibrium, and then joins the population.
"""

import sys

import numpy as np
from scipy.optimize import linprog

import twod_agents
import twod_env
from twod_agents.training import Settings, train

generations, steps, rounds = map(int, [*sys.argv[1:], *[4, 300_000, 5][len(sys.argv) - 1 :]])
rules = twod_env.Rules(jokers=(), sealed_exits=True, rounds=rounds)
# A best response has no need to mix, so its entropy bonus is small.
settings = Settings(steps=steps, entropy=0.02, learning_rate=8e-3, envs=128, batch_size=512, curve_against=())


def equilibrium(shares):
    """The weights with which the rows take most from the column that is worst for them."""
    weights = linprog(np.ones(len(shares)), A_ub=-1 - shares.T, b_ub=-np.ones(len(shares))).x.clip(0)
    return weights / weights.sum()


population, weights = ["hold20"], [1]
for generation in range(generations):
    mixture = twod_agents.Mixture(population, weights)
    response = train(rules, settings.changed(opponent=mixture, seed=generation), progress=False).folder
    population.append(response)
    shares = twod_agents.payoffs(population, rules, games=2000, progress=False).tensors[0]
    taken = shares[-1, :-1] @ weights  # PSRO has converged when no response takes more than 0.5.
    weights = equilibrium(shares)
    print(f"generation {generation} takes {taken:.3f} from the mixture. New weights: {weights.round(2)}")
print(twod_agents.Mixture(population, weights))

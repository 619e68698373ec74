"""Policy-space response oracles (PSRO) under sealed exits.

Each generation trains a best response to the population's equilibrium, and the response then joins the population.
The picture shows a bracket round the exploitability of each equilibrium.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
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
    return solution.x / solution.x.sum()


def bracket(mixture, rules, games):
    """The mixture's exploitability lies between the `gain` and the `at_most` of this result."""
    study = twod_agents.Study([mixture], rules=rules, kind="exploited", games=games, progress=False)
    return study.run().exploited[0]


def draw(brackets, path):
    generations = range(len(brackets))
    gains = [result.gain for result in brackets]
    ceilings = [result.at_most for result in brackets]
    lows, highs = np.transpose([result.ci95 for result in brackets])

    figure = Figure(figsize=(6, 3.5), layout="constrained")
    panel = figure.subplots()
    panel.fill_between(generations, gains, ceilings, color="0.9")
    panel.plot(generations, ceilings, "s--", color="C1", label="at most")
    panel.plot(generations, gains, "o-", color="C0", label="the exploiter's gain, with its 95% interval")
    panel.vlines(generations, lows, highs, color="C0")
    panel.set(xlabel="generations trained", ylabel="exploitability, in win share", xticks=generations, ylim=(0, None))
    panel.legend()
    figure.savefig(path, dpi=120)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generations", nargs="?", type=int, default=4)
    parser.add_argument("steps", nargs="?", type=int, default=300_000, help="the steps of each response")
    parser.add_argument("rounds", nargs="?", type=int, default=5, help="the rounds of a game")
    parser.add_argument("--games", type=int, default=2000, help="the games of each match")
    parser.add_argument("--picture", default="psro.png", help="where to draw the brackets")
    args = parser.parse_args()

    rules = twod_env.Rules(jokers=(), sealed_exits=True, rounds=args.rounds)
    # A best response has no need to mix, so its entropy bonus is small.
    settings = Settings(steps=args.steps, entropy=0.02, learning_rate=8e-3, envs=128, batch_size=512, curve_against=())
    population = ["hold20"]
    weights = [1]
    payoffs = None
    mixture = twod_agents.Mixture(population, weights)
    brackets = [bracket(mixture, rules, args.games)]
    for generation in range(args.generations):
        response = train(rules, settings.changed(opponent=mixture, seed=generation), progress=False)
        population.append(response.folder)

        payoffs = twod_agents.payoffs(population, rules, games=args.games, progress=False, reuse=payoffs)
        shares = payoffs.tensors[0]
        response_share = shares[-1, :-1] @ weights  # PSRO has converged when no response takes more than 0.5.
        weights = equilibrium(shares)
        mixture = twod_agents.Mixture(population, weights)

        result = bracket(mixture, rules, args.games)
        brackets.append(result)
        low, high = result.ci95
        print(
            f"generation {generation} takes {response_share:.2f} from the mixture. New weights: {weights.round(2)}. "
            f"Their exploiter gains {low:.3f} to {high:.3f}, and nobody can gain more than {result.at_most:.3f}"
        )
    draw(brackets, args.picture)
    print(mixture)


if __name__ == "__main__":
    main()

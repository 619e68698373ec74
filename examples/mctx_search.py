"""A tree search by mctx, with the network of a run for two players.

The tree holds the decisions up to the next throw. There the critic values every outcome of the dice, and the line ends
with the mean of those values. Sampling the dice would bury the small differences between moves in noise.
"""

import argparse
import functools
import math

import jax
import jax.numpy as jnp
import mctx
import numpy as np

import twod_agents
import twod_env

BATCH_SIZE = 64  # JAX compiles again for each size, so the games are always searched in batches of this size.
# By default mctx stretches the moves' values to span 0 to 1, and so takes the critic's smallest errors for large gains.
Q_TRANSFORM = functools.partial(mctx.qtransform_completed_by_mix_value, value_scale=1.0, rescale_values=False)


class Search:
    """An agent that plays the move chosen by mctx's Gumbel MuZero search."""

    name = "mctx"

    def __init__(self, run, simulations=16):
        self.policy = twod_agents.jax_policy(run)
        agent = twod_agents.load(run)
        # Only an agent whose critic gives win shares has `values`. The softmax of rewards or points would mean nothing.
        if not hasattr(agent, "values"):
            raise ValueError(f"{run} has no critic of win shares, which the search needs. `twod train` fits one")
        rules = agent.rules
        if rules.num_players != 2 or rules.sealed_exits:
            raise ValueError("the search is for two players who see each other's moves")
        self.env = twod_env.jax.make(rules)
        self.simulations = simulations
        self.search = jax.jit(self._search)

    def act(self, games):
        num_batches = math.ceil(len(games) / BATCH_SIZE)
        # `resize` fills up the last batch by repeating games, whose actions are dropped again below.
        batches = np.resize(np.arange(len(games)), (num_batches, BATCH_SIZE))
        actions = [self.search(self.env.from_positions(games[rows])) for rows in batches]
        return np.concatenate(actions)[: len(games)]

    def _search(self, states):
        """The best action in each of a batch of states."""

        def recurrent_fn(_params, _key, actions, states):
            return jax.vmap(self._expand)(states, actions)

        logits, values = jax.vmap(self._evaluate)(states)
        result = mctx.gumbel_muzero_policy(
            params=None,
            rng_key=jax.random.key(0),
            root=mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states),
            recurrent_fn=recurrent_fn,
            num_simulations=self.simulations,
            invalid_actions=~states.legal_action_mask,
            qtransform=Q_TRANSFORM,
            gumbel_scale=0.0,
        )
        return result.action

    def _evaluate(self, state):
        """The masked logits of one state, and its value for the current player, from -1 to 1."""
        logits, value_logits = self.policy(state.observation)
        win_share = jax.nn.softmax(value_logits)[0]
        value = jnp.where(state.terminated, state.rewards[state.current_player], 2 * win_share - 1)
        return jnp.where(state.legal_action_mask, logits, -1e9), value

    def _expand(self, state, action):
        """Add one node to the tree. If dice are due there, the line ends, and its reward is the throw's mean value."""
        after = self.env.decide(state, action)
        chances = self.env.chances(after)
        # If no dice are due, all chances are 0 and every one of these states is `after` itself.
        thrown = jax.vmap(self.env.throw, in_axes=(None, 0))(after, jnp.arange(len(chances)))
        logits, values = jax.vmap(self._evaluate)(thrown)
        value_of_throw = chances @ (value_sign(state, thrown) * values)
        line_ends = chances.any() | after.terminated
        node = mctx.RecurrentFnOutput(
            reward=after.rewards[state.current_player] + value_of_throw,
            discount=jnp.where(line_ends, 0.0, value_sign(state, after)),
            prior_logits=logits[0],
            value=values[0],
        )
        return node, after


def value_sign(state, later_state):
    """1 if both states have the same current player, and otherwise -1. A seat may act twice in a row."""
    return jnp.where(later_state.current_player == state.current_player, 1.0, -1.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a run's folder or a policy file, with a critic of win shares")
    parser.add_argument("simulations", nargs="?", type=int, default=16)
    parser.add_argument("games", nargs="?", type=int, default=400)
    args = parser.parse_args()

    try:
        search = Search(args.run, args.simulations)
    except ValueError as error:
        parser.error(str(error))

    for agent in (search, args.run):
        grade = twod_agents.grade(agent, games=args.games)
        low, high = grade.ci95
        print(f"{grade.agent} gives away {grade.gap:.3f} a game ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()

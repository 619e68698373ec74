"""A tree search by mctx, with the network of a run for two players: mctx_search.py RUN [SIMULATIONS GAMES]

The tree holds the decisions up to the next throw. There the critic values every outcome, and their mean ends the line.
Sampling the dice would bury the small differences between moves in noise.
"""

import functools
import sys

import jax
import jax.numpy as jnp
import mctx
import numpy as np

import twod_agents
import twod_env

BATCH = 64  # JAX compiles again for each size, so the games are searched in batches of this one.
# mctx would stretch the moves' values to span 0 to 1, and so take the critic's smallest errors for large gains.
Q_TRANSFORM = functools.partial(mctx.qtransform_completed_by_mix_value, value_scale=1.0, rescale_values=False)


class Search:
    name = "mctx"

    def __init__(self, run, simulations=16):
        self.env, self.policy = twod_env.jax.make(twod_agents.load(run).rules), twod_agents.jax_policy(run)
        if self.env.num_players != 2 or self.env.rules.sealed_exits:
            raise ValueError("the search is for two players who see each other's moves")
        self.simulations, self.search = simulations, jax.jit(self._search)

    def act(self, games):
        rows = np.resize(np.arange(len(games)), (-(-len(games) // BATCH), BATCH))
        return np.concatenate([self.search(self.env.from_positions(games[some])) for some in rows])[: len(games)]

    def _judge(self, state):
        """The masked logits, and the value for the current player, from -1 to 1."""
        logits, values = self.policy(state.observation)
        value = jnp.where(state.terminated, state.rewards[state.current_player], 2 * jax.nn.softmax(values)[0] - 1)
        return jnp.where(state.legal_action_mask, logits, -1e9), value

    def _expand(self, state, action):
        after = self.env.decide(state, action)
        chances = self.env.chances(after)
        thrown = jax.vmap(self.env.throw, (None, 0))(after, jnp.arange(len(chances)))  # all `after`, if no dice are due
        logits, values = jax.vmap(self._judge)(thrown)
        reward = after.rewards[state.current_player] + chances @ (sign(state, thrown) * values)
        # A seat may act twice running, so the sign does not simply alternate.
        discount = jnp.where(chances.any() | after.terminated, 0.0, sign(state, after))
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, prior_logits=logits[0], value=values[0]), after

    def _search(self, states):
        logits, values = jax.vmap(self._judge)(states)
        return mctx.gumbel_muzero_policy(
            params=None,
            rng_key=jax.random.key(0),
            root=mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states),
            recurrent_fn=lambda _params, _key, actions, states: jax.vmap(self._expand)(states, actions),
            num_simulations=self.simulations,
            invalid_actions=~states.legal_action_mask,
            qtransform=Q_TRANSFORM,
            gumbel_scale=0.0,
        ).action


def sign(state, later):
    return jnp.where(later.current_player == state.current_player, 1.0, -1.0)


if __name__ == "__main__":
    run, *sizes = sys.argv[1:] or sys.exit(__doc__)
    simulations, games = map(int, sizes or (16, 400))
    for agent in (Search(run, simulations), run):
        graded = twod_agents.grade(agent, games=games)
        print(f"{graded.agent} gives away {graded.gap:.3f} a game ({graded.ci95[0]:.3f} to {graded.ci95[1]:.3f})")

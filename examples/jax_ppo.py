"""Our PPO for four players, in self-play, as one compiled loop: jax_ppo.py [UPDATES SEED]

As in docs/ppo.md, the critic values every seat, a throw is a step like a decision, and the dice's luck is predicted and
taken out of the returns. The optimiser is Muon, since optax has no SOAP.
"""

import sys

import jax
import jax.numpy as jnp
import optax

import twod_agents
import twod_env

UPDATES, SEED = map(int, sys.argv[1:] or (560, 0))
GAMES, STEPS, MINIBATCHES = 1000, 16, 8
LEARNING_RATE, WEIGHT_DECAY, CLIP, ENTROPY, CRITIC_WEIGHT, LUCK_WEIGHT = 8e-3, 0.05, 0.2, 0.3, 20, 0.15

env = twod_env.jax.make(num_players=4)
LAMBDA = 0.7 ** (1 / env.num_players)  # of one decision
first_weights, forward = twod_agents.jax_network("seats", env.rules, seed=SEED)
schedule = optax.linear_schedule(LEARNING_RATE, 0, UPDATES * MINIBATCHES)
muon = optax.contrib.muon(schedule, weight_decay=WEIGHT_DECAY, consistent_rms=0.2)
optimiser = optax.chain(optax.clip_by_global_norm(1), muon)


def masked_log_probs(logits, masks):
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9))


def from_seat(first, by_seat):
    """Each row, from its seat `first` on. With `-first` it turns them back."""
    return jnp.take_along_axis(by_seat, (first[..., None] + jnp.arange(env.num_players)) % env.num_players, -1)


def advance(state, logits, values, luck, key):
    """One decision or one throw of one game, and what there is to learn from it. Values are shares of the win."""
    move_key, deal_key = jax.random.split(key)
    chances, log_probs = env.chances(state), masked_log_probs(logits, state.legal_action_mask)
    thrown, action, outcome = chances.any(), draw(move_key, jnp.exp(log_probs)), draw(move_key, chances)
    after = jax.lax.cond(thrown, lambda: env.throw(state, outcome), lambda: env.decide(state, action))
    predicted = jax.nn.softmax(values[:, None] + luck, axis=0)  # seats x outcomes
    row = {
        "observations": state.observation,
        "masks": state.legal_action_mask,
        "observers": state.current_player,
        "thrown": thrown,
        "actions": action,
        "outcomes": outcome,
        "log_probs": log_probs[action],
        "values": jax.nn.softmax(values),
        "luck": thrown * (predicted[:, outcome] - predicted @ chances),
        "won": (after.rewards * (env.num_players - 1) + 1) / env.num_players,
        "dones": after.terminated,
    }
    return jax.lax.cond(after.terminated, env.init, lambda _: after, deal_key), row


def draw(key, chances):
    return jax.random.choice(key, len(chances), p=chances)


def collect(weights, states, key):
    def step(states, key):
        return jax.vmap(advance)(states, *forward(weights, states.observation), jax.random.split(key, GAMES))

    states, rollout = jax.lax.scan(step, states, jax.random.split(key, STEPS))
    last_values = from_seat(-states.current_player, jax.nn.softmax(forward(weights, states.observation)[1]))
    return states, rollout | advantages(rollout, last_values)


def advantages(rollout, last_values):
    """Generalised advantage estimation for all seats, less the luck."""

    def back(ahead, row):
        next_values, returns = (jnp.where(row["dones"][:, None], row["won"], each) for each in ahead)
        values, luck = (from_seat(-row["observers"], row[name]) for name in ("values", "luck"))
        trace = jnp.where(row["thrown"], 1, LAMBDA)[:, None]
        return (values, values + trace * (returns - luck - values)), (returns - luck, next_values)

    found = jax.lax.scan(back, (last_values, last_values), rollout, reverse=True)[1]
    returns, next_values = (from_seat(rollout["observers"], each) for each in found)
    gains = (returns - rollout["values"])[..., 0]
    spread = jnp.maximum(gains.std(where=~rollout["thrown"]), 0.02)  # Where games always tie, gains are mere noise.
    return {"returns": returns, "next_values": next_values, "advantages": gains / spread}


def loss(weights, batch, entropy_weight):
    (logits, values, luck), decided = forward(weights, batch["observations"]), ~batch["thrown"]
    log_probs = masked_log_probs(logits, batch["masks"])
    ratio = jnp.exp((log_probs * jax.nn.one_hot(batch["actions"], env.num_actions)).sum(1) - batch["log_probs"])
    clipped = ratio.clip(1 - CLIP, 1 + CLIP)
    policy_loss = -jnp.minimum(ratio * batch["advantages"], clipped * batch["advantages"]).mean(where=decided)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(1).mean(where=decided)

    value_loss = optax.softmax_cross_entropy(values, batch["returns"]).mean()
    luck = (luck * jax.nn.one_hot(batch["outcomes"], luck.shape[2])[:, None]).sum(2)
    luck_loss = optax.softmax_cross_entropy(jax.lax.stop_gradient(values) + luck, batch["next_values"])
    critic_loss = value_loss + LUCK_WEIGHT * luck_loss.mean(where=batch["thrown"])
    return policy_loss - entropy_weight * entropy + CRITIC_WEIGHT * critic_loss


@jax.jit
def train(weights, key):
    def update(number, carry):
        def learn(learner, batch):
            weights, moments = learner
            gradients = jax.grad(loss)(weights, batch, ENTROPY * (1 - number / UPDATES))
            changes, moments = optimiser.update(gradients, moments, weights)
            return (optax.apply_updates(weights, changes), moments), None

        learner, states = carry
        states, rollout = collect(learner[0], states, jax.random.fold_in(play_key, number))
        # A minibatch has all steps of some of the games. Games are independent, so that needs no shuffle.
        batches = jax.tree.map(lambda each: each.swapaxes(0, 1).reshape(MINIBATCHES, -1, *each.shape[2:]), rollout)
        return jax.lax.scan(learn, learner, batches)[0], states

    deal_key, play_key = jax.random.split(key)
    states = jax.vmap(env.init)(jax.random.split(deal_key, GAMES))
    (weights, _), _ = jax.lax.fori_loop(0, UPDATES, update, ((weights, optimiser.init(weights)), states))
    return weights


twod_agents.save_policy(train(first_weights, jax.random.key(SEED)), "jax_ppo.safetensors", env.rules, network="seats")
match = twod_agents.evaluate("jax_ppo.safetensors", "ppo-4p", games=min(100 * UPDATES, 40_000))
print(f"win share among three ppo-4p: {match.win_share:.3f} ({match.ci95[0]:.3f} to {match.ci95[1]:.3f})")

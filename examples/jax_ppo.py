"""Our PPO for four players as one compiled loop, in self-play or against a fixed policy.

As in docs/ppo.md, the critic values every seat, and a throw of the dice is a step like a decision. A third head of the
network predicts the luck of each throw, which is taken out of the returns as a control variate. The optimiser is Muon,
since optax has no SOAP.

Values and returns are shares of the win, with an entry for each seat. The network lists the seats from the observer's
own on, so entry 0 is the observer. "Table order" lists them from seat 0 on.

In self-play, the observer is whichever seat is to act, and the network learns from every decision. With --opponent, the
learner holds one seat of each game and is the observer all the time, so that entry 0 is always the learner's return.
The opponent's action is played in the other seats. Those steps train the critic, but not the policy.
"""

import argparse
import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

import twod_agents
import twod_env

NUM_PLAYERS = 4
NUM_GAMES = 1000
ROLLOUT_STEPS = 16
MINIBATCHES = 8
LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.05
CLIP = 0.2
GAE_LAMBDA = 0.7 ** (1 / NUM_PLAYERS)  # for one decision, so 0.7 for a decision of every seat
ENTROPY_WEIGHT = 0.3  # It falls to 0 over the run, as the learning rate does.
CRITIC_WEIGHT = 20
LUCK_WEIGHT = 0.15
POLICY_FILE = "jax_ppo.safetensors"

env = twod_env.jax.make(num_players=NUM_PLAYERS)


class Transition(NamedTuple):
    """One decision or one throw. In a rollout, each field has the two axes steps x games in front."""

    observation: jax.Array
    mask: jax.Array
    observer: jax.Array
    is_throw: jax.Array
    learner_acts: jax.Array  # False at a throw, and at a decision of the opponent
    action: jax.Array  # the learner's, which was played only if `learner_acts`
    log_prob: jax.Array  # of that action
    outcome: jax.Array  # It was thrown only if this is a throw.
    values: jax.Array
    luck: jax.Array  # the predicted values after the outcome, less their mean over all outcomes; 0 at a decision
    done: jax.Array
    win_shares: jax.Array  # in table order, if the game is done


class Targets(NamedTuple):
    """What the network is trained towards, for each transition."""

    returns: jax.Array
    next_values: jax.Array
    advantage: jax.Array


def masked_log_probs(logits, masks):
    return jax.nn.log_softmax(jnp.where(masks, logits, -1e9))


def sample(key, probabilities):
    return jax.random.choice(key, len(probabilities), p=probabilities)


def to_observer_order(by_seat, observer):
    seats = (observer[..., None] + jnp.arange(NUM_PLAYERS)) % NUM_PLAYERS
    return jnp.take_along_axis(by_seat, seats, axis=-1)


def to_table_order(by_seat, observer):
    return to_observer_order(by_seat, -observer)


def observe(states, opponent):
    """The observer of each game, and what it sees. In self-play that is the seat to act, or at a throw the roller."""
    if opponent is None:
        return states.current_player, states.observation
    learner_seats = jnp.arange(NUM_GAMES) % NUM_PLAYERS  # The learner plays every seat equally often.
    return learner_seats, jax.vmap(env.observe)(states, learner_seats)


def opponent_action(opponent, state):
    """The fixed policy's most likely legal action. It reads the state's own observation, which is the mover's."""
    logits, _ = opponent(state.observation)
    return jnp.where(state.legal_action_mask, logits, -jnp.inf).argmax()


def advance(opponent, state, observer, observation, outputs, key):
    """Make one decision or one throw in one game. Give the next state, which may be a new game, and the transition."""
    logits, value_logits, luck_logits = outputs
    move_key, deal_key = jax.random.split(key)
    chances = env.chances(state)
    is_throw = chances.any()
    log_probs = masked_log_probs(logits, state.legal_action_mask)
    action = sample(move_key, jnp.exp(log_probs))
    outcome = sample(move_key, chances)
    learner_acts = ~is_throw & (state.current_player == observer)
    played_action = action
    if opponent is not None:
        played_action = jnp.where(learner_acts, action, opponent_action(opponent, state))
    after = jax.lax.cond(is_throw, lambda: env.throw(state, outcome), lambda: env.decide(state, played_action))

    values_by_outcome = jax.nn.softmax(value_logits[:, None] + luck_logits, axis=0)  # seats x outcomes
    transition = Transition(
        observation=observation,
        mask=state.legal_action_mask,
        observer=observer,
        is_throw=is_throw,
        learner_acts=learner_acts,
        action=action,
        log_prob=log_probs[action],
        outcome=outcome,
        values=jax.nn.softmax(value_logits),
        luck=is_throw * (values_by_outcome[:, outcome] - values_by_outcome @ chances),
        done=after.terminated,
        win_shares=(after.rewards * (NUM_PLAYERS - 1) + 1) / NUM_PLAYERS,
    )
    next_state = jax.lax.cond(after.terminated, env.init, lambda _: after, deal_key)
    return next_state, transition


def collect(forward, opponent, weights, states, key):
    """Play on in all the games. Give their new states, the rollout and its targets."""

    def step(states, key):
        observers, observations = observe(states, opponent)
        outputs = forward(weights, observations)
        advance_all = jax.vmap(functools.partial(advance, opponent))
        return advance_all(states, observers, observations, outputs, jax.random.split(key, NUM_GAMES))

    states, rollout = jax.lax.scan(step, states, jax.random.split(key, ROLLOUT_STEPS))
    observers, observations = observe(states, opponent)
    _, value_logits, _ = forward(weights, observations)
    last_values = to_table_order(jax.nn.softmax(value_logits), observers)
    return states, rollout, estimate_targets(rollout, last_values)


def estimate_targets(rollout, last_values):
    """Generalised advantage estimation (GAE) for all seats, less the luck. It works backwards, in table order."""

    def step_back(later, transition):
        next_values, next_returns = later
        done = transition.done[:, None]
        next_values = jnp.where(done, transition.win_shares, next_values)
        next_returns = jnp.where(done, transition.win_shares, next_returns)
        values = to_table_order(transition.values, transition.observer)
        returns = next_returns - to_table_order(transition.luck, transition.observer)
        decay = jnp.where(transition.is_throw, 1, GAE_LAMBDA)[:, None]
        lambda_returns = values + decay * (returns - values)
        return (values, lambda_returns), (returns, next_values)

    _, (returns, next_values) = jax.lax.scan(step_back, (last_values, last_values), rollout, reverse=True)
    returns = to_observer_order(returns, rollout.observer)
    next_values = to_observer_order(next_values, rollout.observer)
    advantage = (returns - rollout.values)[..., 0]
    # Where games always tie the advantages are mere noise, and the floor keeps that from being scaled up.
    scale = jnp.maximum(advantage.std(where=rollout.learner_acts), 0.02)
    return Targets(returns, next_values, advantage / scale)


def loss(weights, forward, batch, targets, entropy_weight):
    """PPO's clipped loss and entropy on the learner's decisions, the value loss on all rows, and luck's on throws."""
    logits, value_logits, luck_logits = forward(weights, batch.observation)

    log_probs = masked_log_probs(logits, batch.mask)
    log_prob = (log_probs * jax.nn.one_hot(batch.action, env.num_actions)).sum(axis=1)
    ratio = jnp.exp(log_prob - batch.log_prob)
    clipped_ratio = ratio.clip(1 - CLIP, 1 + CLIP)
    objective = jnp.minimum(ratio * targets.advantage, clipped_ratio * targets.advantage)
    policy_loss = -objective.mean(where=batch.learner_acts)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=1).mean(where=batch.learner_acts)

    value_loss = optax.softmax_cross_entropy(value_logits, targets.returns).mean()
    is_outcome = jax.nn.one_hot(batch.outcome, luck_logits.shape[2])
    outcome_luck = (luck_logits * is_outcome[:, None]).sum(axis=2)
    logits_after_throw = jax.lax.stop_gradient(value_logits) + outcome_luck
    luck_loss = optax.softmax_cross_entropy(logits_after_throw, targets.next_values).mean(where=batch.is_throw)
    return policy_loss - entropy_weight * entropy + CRITIC_WEIGHT * (value_loss + LUCK_WEIGHT * luck_loss)


def split_into_minibatches(field):
    """A minibatch has all the steps of some of the games. Games are independent, so they need no shuffle."""
    by_game = field.swapaxes(0, 1)
    return by_game.reshape(MINIBATCHES, -1, *field.shape[2:])


@functools.partial(jax.jit, static_argnames=("forward", "updates", "opponent"))
def train(forward, weights, key, updates, opponent=None):
    """Train the network from these weights, and give its last weights. `opponent` is a `jax_policy`, or None."""
    schedule = optax.linear_schedule(LEARNING_RATE, 0, updates * MINIBATCHES)
    muon = optax.contrib.muon(schedule, weight_decay=WEIGHT_DECAY, consistent_rms=0.2)
    optimiser = optax.chain(optax.clip_by_global_norm(1), muon)
    deal_key, play_key = jax.random.split(key)

    def update(number, carry):
        weights, optimiser_state, states = carry
        states, rollout, targets = collect(forward, opponent, weights, states, jax.random.fold_in(play_key, number))
        entropy_weight = ENTROPY_WEIGHT * (1 - number / updates)

        def gradient_step(learner, minibatch):
            weights, optimiser_state = learner
            gradients = jax.grad(loss)(weights, forward, *minibatch, entropy_weight)
            changes, optimiser_state = optimiser.update(gradients, optimiser_state, weights)
            return (optax.apply_updates(weights, changes), optimiser_state), None

        minibatches = jax.tree.map(split_into_minibatches, (rollout, targets))
        (weights, optimiser_state), _ = jax.lax.scan(gradient_step, (weights, optimiser_state), minibatches)
        return weights, optimiser_state, states

    states = jax.vmap(env.init)(jax.random.split(deal_key, NUM_GAMES))
    weights, _, _ = jax.lax.fori_loop(0, updates, update, (weights, optimiser.init(weights), states))
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("updates", nargs="?", type=int, default=560)
    parser.add_argument("seed", nargs="?", type=int, default=0)
    parser.add_argument("--opponent", help="a policy for the other seats, such as ppo-4p; by default self-play")
    args = parser.parse_args()

    opponent = None
    if args.opponent is not None:
        try:
            twod_agents.load(args.opponent, env.rules)  # This refuses a policy for another number of players.
            opponent = twod_agents.jax_policy(args.opponent)
        except twod_env.InputError as error:
            parser.error(str(error))

    weights, forward = twod_agents.jax_network("seats", env.rules, seed=args.seed)
    weights = train(forward, weights, jax.random.key(args.seed), args.updates, opponent)
    twod_agents.save_policy(weights, POLICY_FILE, env.rules, network="seats", activation="ReLU")

    rival = args.opponent or "ppo-4p"
    match = twod_agents.evaluate(POLICY_FILE, rival, games=min(100 * args.updates, 40_000))
    low, high = match.ci95
    print(f"win share among three {rival}: {match.win_share:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main()

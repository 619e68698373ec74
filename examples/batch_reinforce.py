"""Self-play REINFORCE on BatchEnv, in NumPy. Each decision is credited with its own seat's reward."""

import numpy as np

import twod_agents
import twod_env

NUM_ENVS = 512
LEARNING_RATE = 0.001


def masked_logits(weights, observations, action_masks):
    return np.where(action_masks, observations @ weights, -np.inf)


def softmax(logits):
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def learn(rules, seed=0, updates=1500):
    """Train a linear policy, and give its weights as features x actions."""
    env = twod_env.BatchEnv(NUM_ENVS, seed, rules=rules)
    rng = np.random.default_rng(seed)
    num_features = len(twod_env.feature_names(rules.num_players))
    weights = np.zeros((num_features, rules.num_actions))
    # For each game and seat: the gradient of the log-probability of that seat's moves so far.
    traces = np.zeros((NUM_ENVS, rules.num_players, *weights.shape), np.float32)
    all_games = np.arange(NUM_ENVS)

    step = env.reset()
    for _ in range(updates):
        logits = masked_logits(weights, step.observations, step.action_masks)
        actions = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # The Gumbel-max trick samples the softmax.
        logit_gradients = np.eye(rules.num_actions)[actions] - softmax(logits)
        traces[all_games, step.to_act] += step.observations[:, :, None] * logit_gradients[:, None, :]

        step = env.step(actions)
        # A game that ends pays all its seats at once. Its observation is already the next game's.
        ended = step.dones
        weights += LEARNING_RATE * np.einsum("gs,gsfa->fa", step.rewards[ended], traces[ended])
        traces[ended] = 0
    return weights


def main():
    weights = learn(twod_env.Rules())

    def policy(observations, action_masks):
        return masked_logits(weights, observations, action_masks).argmax(axis=1)

    match = twod_agents.evaluate(policy, "random")
    print(f"win share against random: {match.win_share:.3f}")


if __name__ == "__main__":
    main()

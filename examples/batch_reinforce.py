"""Self-play REINFORCE on BatchEnv, in NumPy. Each decision is credited with its own seat's reward."""

import numpy as np

import twod_agents
import twod_env


def learn(rules, seed=0, updates=1500):
    """The weights of a linear policy, as features x actions."""
    env, random = twod_env.BatchEnv(512, seed, rules=rules), np.random.default_rng(seed)
    weights = np.zeros((len(twod_env.feature_names(rules.num_players)), rules.num_actions))
    # For each game and seat: the gradient of the log-probability of that seat's moves so far.
    traces = np.zeros((env.num_envs, rules.num_players, *weights.shape), np.float32)
    games, step = np.arange(env.num_envs), env.reset()
    for _ in range(updates):
        logits = np.where(step.action_masks, step.observations @ weights, -np.inf)
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        actions = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        score_function = np.eye(rules.num_actions)[actions] - chances
        traces[games, step.to_act] += step.observations[:, :, None] * score_function[:, None, :]

        step = env.step(actions)
        # Rewards come for all seats at once, whoever moved last, and beside the next game's first observation.
        weights += 0.001 * np.einsum("gs,gsfa->fa", step.rewards[step.dones], traces[step.dones])
        traces[step.dones] = 0
    return weights


if __name__ == "__main__":
    weights = learn(twod_env.Rules())

    def policy(observations, action_masks):
        return np.where(action_masks, observations @ weights, -np.inf).argmax(axis=1)

    print(f"win share against random: {twod_agents.evaluate(policy, 'random').win_share:.3f}")

"""The plain PettingZoo loop: three seats play one game of random legal moves."""

import twod_env

env = twod_env.env(num_players=3, render_mode="ansi")
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} is paid {reward:+.2f}")
        action = None
    else:
        action = env.action_space(agent).sample(observation["action_mask"])
    env.step(action)
print(env.render())
env.close()

"""The method `ppo`: our own PPO, in plain torch.

The algorithm is in algorithm.py, which is the place to start reading. It uses critic.py, and plays the games of
table.py. learner.py fits it into a run, with opponents.py and critic_fitting.py. rehearsal.py tries out a user's code.
"""

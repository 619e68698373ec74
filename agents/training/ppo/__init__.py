"""The method `ppo`: our own PPO, in plain torch. algorithm.py is the place to start reading."""

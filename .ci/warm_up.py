"""Compiles the largest kernels into the cache, or several tests would each compile them at the same time.

It only saves time: if it fails, the tests compile what is missing.
"""

import twod_agents
from twod_agents.training.lookahead.selfplay import Lane
from twod_env import Rules

twod_agents.Study(["rollout1"], ["odds"], games=2, grade=True, luck_adjusted=True).run()
Lane(Rules(), 0).play(twod_agents.load("champion").network, 1, 0.0)
twod_agents.best_response("odds", Rules(rounds=1, jokers=()))

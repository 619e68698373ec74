"""Masked collection in Tianshou. `raw_env` raises on an illegal move, so finishing shows that the masks hold."""

from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm as RandomMasked
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv

import twod_env

NUM_ENVS = 4


def make_env():
    return PettingZooEnv(twod_env.raw_env())


env = make_env()
random_players = [RandomMasked(env.action_space) for _ in env.agents]
algorithm = MultiAgentOffPolicyAlgorithm(algorithms=random_players, env=env)
envs = DummyVectorEnv([make_env] * NUM_ENVS)
collector = Collector(algorithm, envs, VectorReplayBuffer(10_000, NUM_ENVS))
stats = collector.collect(n_episode=20, reset_before_collect=True)
print(f"{stats.n_collected_episodes} games; rewards sum to {stats.returns.sum():.0f}")

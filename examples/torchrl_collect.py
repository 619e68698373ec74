"""Masked collection in TorchRL. `raw_env` raises on an illegal move, so finishing shows that the masks hold."""

from torchrl.collectors import Collector
from torchrl.envs.libs.pettingzoo import PettingZooWrapper

import twod_env

env = PettingZooWrapper(twod_env.raw_env(), use_mask=True, categorical_actions=True, seed=0)
# With use_mask, TorchRL's random policy draws from the legal actions.
collector = Collector(env, env.rand_action, frames_per_batch=200, total_frames=400)
games = sum(int(batch["next", "done"].sum()) for batch in collector)
collector.shutdown()
print(f"{games} games")

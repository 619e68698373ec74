"""Behaviour cloning from recorded play, and then PPO from that start: clone_tactician.py [STEPS]"""

import sys

import numpy as np
import torch
from torch import nn

import twod_agents
from twod_agents.training import Settings, train
from twod_env import BatchEnv, Rules

rules = Rules()
env, teacher, recorded = BatchEnv(512, rules=rules), twod_agents.load("tactician"), []
step = env.reset()
for _ in range(200):
    actions = teacher.act(env.games)
    recorded.append((step.observations, step.action_masks, actions))
    step = env.step(actions)
observations, masks, actions = (torch.from_numpy(np.concatenate(part)) for part in zip(*recorded, strict=True))

torch.manual_seed(0)
actor = nn.Sequential(
    nn.Linear(observations.shape[1], 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, rules.num_actions)
)
optimizer = torch.optim.Adam(actor.parameters(), lr=5e-3)
for rows in torch.randint(len(actions), (600, 512)):
    logits = actor(observations[rows]).masked_fill(~masks[rows], -1e8)
    optimizer.zero_grad()
    nn.functional.cross_entropy(logits, actions[rows]).backward()
    optimizer.step()
twod_agents.save_policy(actor, "clone.safetensors", rules)

# As python train.py --init clone.safetensors does, this first fits a critic while the clone stands still.
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
settings = Settings(init="clone.safetensors", steps=steps, envs=256, batch_size=1024, curve_against=())
for name, agent in (("The clone", "clone.safetensors"), ("After PPO it", train(rules, settings, progress=False).agent)):
    print(f"{name} takes from tactician: {twod_agents.evaluate(agent, 'tactician', games=4000).win_share:.3f}")

"""Behaviour cloning from recorded play, and then PPO from that start."""

import argparse

import numpy as np
import torch
from torch import nn

import twod_agents
from twod_agents.training import Settings, train
from twod_env import BatchEnv, Rules

RULES = Rules()
CLONE_FILE = "clone.safetensors"


def record_play(teacher, num_envs=512, steps=200):
    """Let the teacher play all seats. Give the observations, action masks and actions, with a row for each decision."""
    env = BatchEnv(num_envs, seed=0, rules=RULES)
    observations = []
    masks = []
    actions = []
    step = env.reset()
    for _ in range(steps):
        chosen = teacher.act(env.games)
        observations.append(step.observations)
        masks.append(step.action_masks)
        actions.append(chosen)
        step = env.step(chosen)
    return [torch.from_numpy(np.concatenate(column)) for column in (observations, masks, actions)]


def fit_actor(observations, masks, actions, updates=600, batch_size=512):
    """Train a network to predict the recorded actions."""
    actor = nn.Sequential(
        nn.Linear(observations.shape[1], 64),
        nn.ReLU(),
        nn.Linear(64, 64),
        nn.ReLU(),
        nn.Linear(64, RULES.num_actions),
    )
    optimizer = torch.optim.Adam(actor.parameters(), lr=5e-3)
    for rows in torch.randint(len(actions), (updates, batch_size)):
        logits = actor(observations[rows]).masked_fill(~masks[rows], -1e8)
        loss = nn.functional.cross_entropy(logits, actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return actor


def share_against_tactician(agent):
    return twod_agents.evaluate(agent, "tactician", games=4000).win_share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="?", type=int, default=1_000_000, help="PPO's steps")
    args = parser.parse_args()

    observations, masks, actions = record_play(twod_agents.load("tactician"))
    torch.manual_seed(0)
    actor = fit_actor(observations, masks, actions)
    twod_agents.save_policy(actor, CLONE_FILE, RULES)

    # This is `python train.py --init clone.safetensors`. The clone has no critic, so PPO first fits one to it.
    settings = Settings(init=CLONE_FILE, steps=args.steps, envs=256, batch_size=1024, curve_against=())
    run = train(RULES, settings, progress=False)
    print(f"The clone takes from tactician: {share_against_tactician(CLONE_FILE):.3f}")
    print(f"After PPO it takes from tactician: {share_against_tactician(run.agent):.3f}")


if __name__ == "__main__":
    main()

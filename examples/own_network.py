"""Your own network in our PPO: own_network.py [STEPS]

The same from the command line: python train.py --network examples/own_network.py:Residual
"""

import sys

from torch import nn

import twod_agents
from twod_agents.training import Settings, train
from twod_env import Rules, feature_names


class Residual(nn.Module):
    def __init__(self, rules, width=96):
        super().__init__()
        self.stem = nn.Linear(len(feature_names(rules.num_players)), width)
        self.block = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.actor, self.critic = nn.Linear(width, rules.num_actions), nn.Linear(width, rules.num_players)
        self.luck = nn.Linear(width, rules.num_players * 27)  # optional, but it takes the dice out of the returns
        for head in (self.actor, self.critic, self.luck):
            nn.init.normal_(head.weight, std=0.001)

    def forward(self, observations):
        x = self.stem(observations).relu()
        x = x + self.block(x)
        return self.actor(x), self.critic(x), self.luck(x).unflatten(1, (-1, 27))


if __name__ == "__main__":  # Loading the run imports this file, and must not train again.
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    run = train(Rules(), Settings(steps=steps, envs=256, batch_size=1024, curve_against=()), network=Residual)
    print(f"It takes from odds: {twod_agents.evaluate(run.agent, 'odds', games=2000).win_share:.3f}")

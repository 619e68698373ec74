"""Your own network in our PPO.

The same from the command line: python train.py --network examples/own_network.py:Residual
"""

import argparse

from torch import nn

import twod_agents
from twod_agents.training import Settings, train
from twod_env import Rules, feature_names

OUTCOMES = 27  # of a throw: 21 rolls of two dice, and 6 faces of a reroll


class Residual(nn.Module):
    """One residual block under three heads."""

    def __init__(self, rules, width=96):
        super().__init__()
        num_features = len(feature_names(rules.num_players))
        self.stem = nn.Linear(num_features, width)
        self.block = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, width),
        )
        self.actor = nn.Linear(width, rules.num_actions)
        self.critic = nn.Linear(width, rules.num_players)
        # This head is optional. It predicts what each outcome is worth, which takes the dice out of the returns.
        self.luck = nn.Linear(width, rules.num_players * OUTCOMES)
        for head in (self.actor, self.critic, self.luck):
            nn.init.normal_(head.weight, std=0.001)

    def forward(self, observations):
        """Give the logits (rows x actions), the values (rows x seats) and the luck (rows x seats x outcomes)."""
        hidden = self.stem(observations).relu()
        hidden = hidden + self.block(hidden)
        logits = self.actor(hidden)
        values = self.critic(hidden)
        luck = self.luck(hidden).unflatten(1, (-1, OUTCOMES))
        return logits, values, luck


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="?", type=int, default=1_000_000)
    args = parser.parse_args()

    settings = Settings(steps=args.steps, envs=256, batch_size=1024, curve_against=())
    run = train(Rules(), settings, network=Residual)
    match = twod_agents.evaluate(run.agent, "odds", games=2000)
    print(f"It takes from odds: {match.win_share:.3f}")


if __name__ == "__main__":  # Loading the run imports this file, and must not train again.
    main()

"""Opponent modelling on the task `stranger`: PPO that reads the rival's moves, with a second loss that names the rival.

To score the run: twod benchmark runs/stranger --suite 2 --tasks stranger --trust-code
"""

import argparse

import torch
from torch import nn

from twod_agents import SUITES
from twod_agents.training import PPO, Settings, train
from twod_env import feature_names

TASK = SUITES[2]["stranger"]
RIVALS = 6  # the bots in the task's mixture
OUTCOMES = 27  # of a throw: 21 rolls of two dice, and 6 faces of a reroll
POSITION_SIZE = len(feature_names(2))  # The rival's last decisions follow these features, newest first.
DECISION_SIZE = len(feature_names(2, history=1)) - POSITION_SIZE


class Reader(nn.Module):
    """Reads each decision by itself and adds the readings up, as Bayes' rule adds evidence. It plays on its belief."""

    def __init__(self, rules):
        super().__init__()
        self.read = nn.Linear(DECISION_SIZE, 32, bias=False)  # Without a bias, a decision not yet made reads as 0.
        self.evidence = nn.Linear(32, RIVALS)
        self.body = nn.Sequential()
        for inputs, outputs in [(POSITION_SIZE + RIVALS, 128), (128, 96), (96, 64)]:
            self.body.extend([nn.Linear(inputs, outputs), nn.ReLU()])
        self.actor = nn.Linear(64, rules.num_actions)
        self.critic = nn.Linear(64, 2)
        self.luck = nn.Linear(64, 2 * OUTCOMES)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                is_head = layer in (self.actor, self.critic, self.luck)
                nn.init.orthogonal_(layer.weight, gain=0.01 if is_head else 1.0)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def guess_rival(self, observations):
        """Give rows x rivals: the logits of who holds the other seat."""
        decisions = observations[:, POSITION_SIZE:].unflatten(1, (-1, DECISION_SIZE))
        readings = (decisions @ (8 * self.read.weight.T)).relu_()  # Large weights find a bot's threshold sooner.
        return self.evidence(readings.sum(dim=1))

    def forward(self, observations):
        with torch.no_grad():  # Only the second loss trains the guess.
            belief = self.guess_rival(observations).softmax(dim=1)
        hidden = self.body(torch.cat([observations[:, :POSITION_SIZE], 3 * belief], dim=1))
        return self.actor(hidden), self.critic(hidden), self.luck(hidden).unflatten(1, (2, OUTCOMES))


class Guessing(PPO):
    """PPO with a second loss, for naming the rival. Only this loss sees the labels in `batch.opponents`."""

    def loss(self, batch):
        rows = slice(1024)  # A part of the shuffled minibatch is enough.
        guesses = self.network.guess_rival(batch.observations[rows])
        guess_loss = nn.functional.cross_entropy(guesses, batch.opponents[rows, 0])
        self.logged["guess_loss"].append(guess_loss.item())
        return super().loss(batch) + 0.3 * guess_loss


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="?", type=int, default=4_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="the run's folder, such as runs/stranger (default: a new one in ./runs)")
    args = parser.parse_args()
    settings = Settings(history=32, opponent=(TASK.opponent,), steps=args.steps, seed=args.seed, curve_against=())
    run = train(TASK.rules, settings, args.out, network=Reader, learner=Guessing)
    print(f"The run is in {run.folder}")


if __name__ == "__main__":  # Loading the run imports this file, and must not train again.
    main()

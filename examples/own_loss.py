"""A term of your own in PPO's loss, here a price on playing jokers.

The same from the command line: python train.py --learner examples/own_loss.py:Thrifty
"""

import argparse

from twod_agents.training import PPO, Settings, train
from twod_env import Rules

FIRST_JOKER_ACTION = 2  # Every action after PASS and BANK spends a joker.


class Thrifty(PPO):
    price = 3.0

    def loss(self, batch):
        logits = self.network(batch.observations)[0]  # The network's other outputs are the critic's.
        probabilities = logits.masked_fill(~batch.action_masks, -1e8).softmax(dim=1)
        joker_chance = probabilities[:, FIRST_JOKER_ACTION:].sum(dim=1).mean()
        self.logged["jokers"].append(joker_chance.item())  # Its mean appears in the metrics.
        return super().loss(batch) + self.price * joker_chance


class Free(Thrifty):
    """The control, which logs its jokers and pays nothing for them."""

    price = 0.0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="?", type=int, default=300_000)
    args = parser.parse_args()

    settings = Settings(steps=args.steps, envs=256, batch_size=1024, curve_against=())
    for learner in (Free, Thrifty):
        metrics = []
        train(Rules(), settings, learner=learner, callback=metrics.append, progress=False)
        print(f"{learner.__name__}: the chance of a joker in a row of the batch is {metrics[-1]['jokers']:.4f}")


if __name__ == "__main__":
    main()

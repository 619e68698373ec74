"""A term of your own in PPO's loss, here a price on playing jokers: own_loss.py [STEPS]

The same from the command line: python train.py --learner examples/own_loss.py:Thrifty
"""

import sys

from twod_agents.training import PPO, Settings, train
from twod_env import Rules


class Thrifty(PPO):
    price = 3.0

    def loss(self, batch):
        logits = self.network(batch.observations)[0].masked_fill(~batch.action_masks, -1e8)
        jokers = logits.softmax(1)[:, 2:].sum(1).mean()  # Every action but PASS and BANK spends one.
        self.logged["jokers"].append(jokers.item())
        return super().loss(batch) + self.price * jokers


class Free(Thrifty):
    price = 0.0


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
    for learner in (Free, Thrifty):
        history, settings = [], Settings(steps=steps, envs=256, batch_size=1024, curve_against=())
        train(Rules(), settings, learner=learner, callback=history.append, progress=False)
        print(f"{learner.__name__}: the chance of a joker in a row of the batch is {history[-1]['jokers']:.4f}")

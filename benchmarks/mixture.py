"""What a mixture of three bots costs as an opponent, in processor time, beside the mean of those bots alone."""

import argparse
import tempfile
import time

import numpy as np

import twod_agents
from twod_agents.training import Settings, train

BOTS = ["hold20", "odds", "tactician"]


def training(opponent):
    with tempfile.TemporaryDirectory() as folder:
        train(settings=Settings(opponent=opponent, steps=100_000, curve_against=()), out=folder, progress=False)


JOBS = {
    "evaluating a bot": lambda opponent: twod_agents.evaluate("tactician", opponent, games=40_000, progress=False),
    "evaluating a policy": lambda opponent: twod_agents.evaluate("ppo-2p", opponent, games=8000, progress=False),
    "training": training,
}


def seconds(job, opponent):
    began = time.process_time()
    job(opponent)
    return time.process_time() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3, help="times that each is measured, in turn")
    turns, opponents = parser.parse_args().turns, [twod_agents.Mixture(BOTS), *BOTS]
    for name, job in JOBS.items():
        job(opponents[0])  # It may compile.
        mixed, *alone = np.median([[seconds(job, each) for each in opponents] for _ in range(turns)], axis=0)
        each = ", ".join(f"{bot} {mixed / own:.2f}" for bot, own in zip(BOTS, alone, strict=True))
        print(f"{name}: {mixed:.2f} s, {mixed / np.mean(alone):.2f} times the bots' mean ({each})")

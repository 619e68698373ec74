"""From a training loop of your own to the benchmark's table."""

import argparse
import json
from pathlib import Path

import numpy as np
import safetensors.numpy
from batch_reinforce import learn

import twod_agents

SEEDS = range(3)


def save_linear_policy(weights, rules, path):
    """Write a policy file by hand, as a program in any framework can. Its actor has a single layer."""
    tensors = {"actor.0.weight": weights, "actor.0.bias": np.zeros(rules.num_actions)}
    description = {
        "format": "twod-policy",
        "version": 1,
        "observation_version": 0,
        "activation": "ReLU",
        "rules": rules.to_dict(),
    }
    safetensors.numpy.save_file(tensors, path, metadata={"twod": json.dumps(description)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("updates", nargs="?", type=int, default=1500)
    parser.add_argument("tasks", nargs="*", default=list(twod_agents.TASKS))
    args = parser.parse_args()

    Path("runs").mkdir(exist_ok=True)
    for task in args.tasks:
        rules = twod_agents.TASKS[task].rules
        for seed in SEEDS:
            weights = learn(rules, seed, args.updates)
            save_linear_policy(weights, rules, f"runs/reinforce-{task}-seed{seed}.safetensors")

    # The benchmark fills in {task}, and takes the files that match as the seeds of one method.
    results = twod_agents.benchmark(["tactician", "reinforce=runs/reinforce-{task}-seed*"], args.tasks)
    print("\n\n".join(table.text() for table in results.tables()))


if __name__ == "__main__":
    main()

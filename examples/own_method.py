"""From a training loop of your own to the benchmark's table: own_method.py [UPDATES [TASK ...]]"""

import json
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy
from batch_reinforce import learn

import twod_agents

updates, *tasks = sys.argv[1:] or [1500]
Path("runs").mkdir(exist_ok=True)
for task in tasks or twod_agents.TASKS:
    rules = twod_agents.TASKS[task].rules
    for seed in range(3):
        weights = learn(rules, seed, int(updates))
        actor = {"actor.0.weight": weights, "actor.0.bias": np.zeros(rules.num_actions)}
        about = {"format": "twod-policy", "version": 1, "observation_version": 0, "activation": "ReLU"}
        record = {"twod": json.dumps(about | {"rules": rules.to_dict()})}
        safetensors.numpy.save_file(actor, f"runs/reinforce-{task}-seed{seed}.safetensors", record)

found = twod_agents.benchmark(["tactician", "reinforce=runs/reinforce-{task}-seed*"], tasks or None)
print("\n\n".join(table.text() for table in found.tables()))

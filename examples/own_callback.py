"""A tracker that also stops a run early: python train.py --callback examples/own_callback.py:track

In Python, any function of one dict will do, such as train(callback=wandb.log).
"""

import json
from pathlib import Path


def track(metrics):
    with Path("metrics.jsonl").open("a") as file:
        print(json.dumps(metrics), file=file)
    # The shares are there whenever the learning curve has a new point. False saves the run and stops it.
    return metrics.get("win_share/odds", 0) < 0.7

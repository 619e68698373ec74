"""A tracker that also stops a run early: python train.py --callback examples/own_callback.py:track

In Python, any function of one dict will do, such as train(callback=wandb.log).
"""

import json
from pathlib import Path

TARGET_SHARE = 0.7


def track(metrics):
    """Append the metrics to a file. Returning False saves the run and stops it."""
    with Path("metrics.jsonl").open("a") as file:
        print(json.dumps(metrics), file=file)
    # The win shares are in the metrics only when the learning curve has a new point.
    return metrics.get("win_share/odds", 0) < TARGET_SHARE

"""The PPO that people copy as one file."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, python
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


@pytest.mark.slow
def test_the_single_file_learns_and_leaves_curves_and_a_policy(twod):
    small = ["--updates", 40, "--envs", 256, "--rollout-steps", 8]
    python(ROOT / "examples/single_file_ppo.py", *small, "--out", "runs/small.safetensors")

    twod("evaluate", "runs/small.safetensors", "--against", "random", "--games", 2000, "--json", "out.json")
    (match,) = json.loads(Path("out.json").read_text())["results"]
    assert match["win_share"] > 0.8

    value_losses = EventAccumulator("runs/small").Reload().Scalars("train/value_loss")
    assert [point.step for point in value_losses] == [256 * 8 * update for update in range(1, 41)]
    assert value_losses[-1].value < value_losses[0].value

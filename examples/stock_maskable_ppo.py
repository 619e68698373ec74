"""Stock MaskablePPO on the Gymnasium environment. Judge the result with: python evaluate.py stock_ppo.zip"""

import argparse

import gymnasium
from sb3_contrib import MaskablePPO

import twod_env  # noqa: F401 (importing it registers the environment)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", nargs="?", type=int, default=50_000)
args = parser.parse_args()

env = gymnasium.make("twod_env/twod-v0")
model = MaskablePPO("MlpPolicy", env, seed=0)
model.learn(args.steps)
model.save("stock_ppo.zip")

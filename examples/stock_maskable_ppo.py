"""Stock MaskablePPO on the Gymnasium environment. Judge the result with: python evaluate.py stock_ppo.zip"""

import sys

import gymnasium
from sb3_contrib import MaskablePPO

import twod_env  # noqa: F401 (importing it registers the environment)

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
model = MaskablePPO("MlpPolicy", gymnasium.make("twod_env/twod-v0"), seed=0)
model.learn(steps)
model.save("stock_ppo.zip")

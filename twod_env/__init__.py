"""2D, a push-your-luck dice game by skeespin, as reinforcement-learning environments.

The names in `__all__` are the public interface. The modules behind them may change.
"""

import gymnasium
import pettingzoo

from . import twod_v0
from .envs.aec import env, raw_env
from .envs.batch import BatchEnv, BatchStep
from .envs.options import ENV_ID as _ENV_ID
from .game import Game, Games
from .observation import feature_names
from .replay import Replay
from .rules import JOKERS, Rules
from .version import __version__

__all__ = [
    "JOKERS",
    "BatchEnv",
    "BatchStep",
    "Game",
    "Games",
    "Replay",
    "Rules",
    "__version__",
    "env",
    "feature_names",
    "raw_env",
    "twod_v0",
]

pettingzoo.register("aec", _ENV_ID, "twod_env:env")
gymnasium.register(
    _ENV_ID,
    entry_point="twod_env.envs.single_seat:SingleSeatEnv",
    vector_entry_point="twod_env.envs.vector:SingleSeatVectorEnv",
)

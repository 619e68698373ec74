"""2D, a push-your-luck dice game by skeespin, as reinforcement-learning environments.

The names in `__all__` are the public interface. The modules behind them may change.
"""

import importlib
from typing import Any

import gymnasium
import pettingzoo

from . import twod_v0
from .checks import InputError
from .core import JOKERS
from .envs.aec import env, raw_env
from .envs.batch import BatchEnv
from .envs.parallel import parallel_env
from .envs.registration import ENV_ID as _ENV_ID
from .envs.stepper import BatchStep
from .game import Game, Games, Positions, Rules, feature_names
from .records import Replay, describe, read_move
from .version import __version__

__all__ = [
    "JOKERS",
    "BatchEnv",
    "BatchStep",
    "Game",
    "Games",
    "InputError",
    "Positions",
    "Replay",
    "Rules",
    "__version__",
    "describe",
    "env",
    "feature_names",
    "parallel_env",
    "raw_env",
    "read_move",
    "twod_v0",
]

pettingzoo.register("aec", _ENV_ID, "twod_env:env")
pettingzoo.register("parallel", _ENV_ID, "twod_env:parallel_env")
gymnasium.register(
    _ENV_ID,
    entry_point="twod_env.envs.single_seat:SingleSeatEnv",
    vector_entry_point="twod_env.envs.vector:SingleSeatVectorEnv",
)


def __getattr__(name: str) -> Any:
    """`twod_env.jax` is imported on first use, since JAX is optional and slow to load."""
    if name != "jax":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(".jax", __name__)

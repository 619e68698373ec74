"""Training by self-play. Importing this needs no torch; training, `PPO` and `SeatVecEnv` need the `train` extra.

`train` in launch.py takes what the user gave (given.py), plans a `Run` from it (planning.py), and hands the run to the
loop (loop.py). The loop drives the learner of the run's method, which lives in ppo/, sb3/ or lookahead/.
"""

import importlib
from typing import TYPE_CHECKING, Any

from twod_env.extras import need_extra

from .launch import resume, train
from .lookahead.settings import LookaheadSettings
from .loop import TrainResult
from .ppo.settings import Settings
from .sb3.settings import Sb3Settings

if TYPE_CHECKING:
    from .ppo.algorithm import PPO, Rollout
    from .sb3.vec_env import SeatVecEnv

__all__ = [
    "PPO",
    "LookaheadSettings",
    "Rollout",
    "Sb3Settings",
    "SeatVecEnv",
    "Settings",
    "TrainResult",
    "resume",
    "train",
]

# Each name that is imported on first use, with its module and the library that it needs.
_LAZY_NAMES = {
    "Rollout": (".ppo.algorithm", "pytorch_optimizer"),
    "PPO": (".ppo.algorithm", "pytorch_optimizer"),
    "SeatVecEnv": (".sb3.vec_env", "stable_baselines3"),
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, library = _LAZY_NAMES[name]
    need_extra("train", library)
    return getattr(importlib.import_module(module, __name__), name)

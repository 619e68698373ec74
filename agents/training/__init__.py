"""Training by self-play. Importing this needs no torch; training, `PPO` and `SeatVecEnv` need the `train` extra."""

import importlib
from typing import TYPE_CHECKING, Any

from twod_env.extras import need_extra

from .launch import resume, train
from .loop import TrainResult
from .settings import LookaheadSettings, Sb3Settings, Settings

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
_HEAVY = {
    "Rollout": (".ppo.algorithm", "pytorch_optimizer"),
    "PPO": (".ppo.algorithm", "pytorch_optimizer"),
    "SeatVecEnv": (".sb3.vec_env", "stable_baselines3"),
}


def __getattr__(name: str) -> Any:
    if name not in _HEAVY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    need_extra("train", _HEAVY[name][1])
    return getattr(importlib.import_module(_HEAVY[name][0], __name__), name)

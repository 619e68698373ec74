"""Training by self-play. Importing this needs no torch; training and `SeatVecEnv` need the `train` extra."""

from typing import TYPE_CHECKING, Any

from twod_env.checks import need_extra

from .launch import TrainResult, resume, train
from .settings import LookaheadSettings, Settings

if TYPE_CHECKING:
    from .ppo.vec_env import SeatVecEnv

__all__ = ["LookaheadSettings", "SeatVecEnv", "Settings", "TrainResult", "resume", "train"]


def __getattr__(name: str) -> Any:
    if name != "SeatVecEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    need_extra("train", "stable_baselines3")
    from .ppo.vec_env import SeatVecEnv

    return SeatVecEnv

"""Where the pickles of earlier releases look for this class."""

from ..sb3.vec_env import SeatVecEnv

__all__ = ["SeatVecEnv"]

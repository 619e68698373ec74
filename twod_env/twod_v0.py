"""PettingZoo's environments under their customary name."""

from .envs.aec import env, raw_env
from .envs.parallel import parallel_env

__all__ = ["env", "parallel_env", "raw_env"]

"""The AEC environment under PettingZoo's customary name."""

from .envs.aec import env, raw_env

__all__ = ["env", "raw_env"]

"""The game as pure functions for `jit`, `vmap` and `scan`, with the names of Pgx. It needs the `jax` extra."""

from ..extras import need_extra

need_extra("jax", "jax")

from .env import Env, make  # noqa: E402
from .state import State  # noqa: E402

__all__ = ["Env", "State", "make"]

"""After any exception an environment is whole, or says that it needs `reset()`. It serves one thread at a time."""

import copy
import threading
from collections.abc import Sequence
from typing import Self

from ..game import Agent

NOT_RESET = "call reset() before using the environment"
BROKEN = "the last call was cut short by an exception, which left the game half played: call reset()"
BUSY = "another thread is using this environment. Give each thread its own"


class Guard:
    """`with guard.call():` holds the environment, and `changing()` marks the point after which a failure breaks it."""

    def __init__(self) -> None:
        self._problem: str | None = NOT_RESET
        # Not a lock, which an interrupt at the wrong moment could leave held against its own thread.
        self._users: dict[str, int] = {}

    def call(self, resetting: bool = False) -> Self:
        me = threading.get_ident()
        if self._users.setdefault("thread", me) != me:
            raise RuntimeError(BUSY)
        if self._problem and not resetting:
            self._users.clear()
            raise RuntimeError(self._problem)
        return self

    def changing(self) -> None:
        self._problem = BROKEN

    @property
    def is_broken(self) -> bool:
        return self._problem == BROKEN

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            self._problem = None
        self._users.clear()


class CopiedWhole:
    """Makes `copy.copy` give an environment with games of its own. Agents are copied as they would be by themselves."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self, {id(agent): copy.copy(agent) for agent in self._agents()})

    def _agents(self) -> Sequence[Agent]:
        return ()

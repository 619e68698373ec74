"""Stopping a run on a signal: at once where nothing can be lost, and else after the update or the save in hand."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ..output.signals import handling_stop_signals


class _AbandonedError(KeyboardInterrupt):
    """An interruption, so that nothing on the way takes it for a failure."""


class Stopper:
    def __init__(self) -> None:
        self.caught: int | None = None
        self._at_once = False

    def handle(self, number: int) -> None:
        self.caught = self.caught or number
        if self._at_once:
            self._at_once = False
            raise _AbandonedError

    def unless_stopped(self, work: Callable[[], list[Any]]) -> list[Any]:
        """The result of work that may be dropped half done, or nothing if a signal comes first."""
        try:
            self._at_once = True
            try:
                return [] if self.caught else work()
            finally:
                self._at_once = False
        except _AbandonedError:
            return []


@contextlib.contextmanager
def catching_signals() -> Iterator[Stopper]:
    stopper = Stopper()
    with handling_stop_signals(stopper.handle):
        yield stopper

"""The signals that ask a program to stop."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Interrupted(KeyboardInterrupt):
    """Any of the signals, raised as Ctrl-C is, so that workers are stopped and work is saved on the way out."""


class Signals:
    """`caught` is the first signal that came. It waits for its turn to be read, except inside `interrupting`."""

    def __init__(self) -> None:
        self.caught: int | None = None
        self._interrupts = False

    def handle(self, number: int, _frame: object) -> None:
        self.caught = self.caught or number
        if self._interrupts:
            raise Interrupted

    @contextlib.contextmanager
    def interrupting(self) -> Iterator[None]:
        """For work that may be dropped half done."""
        try:
            self._interrupts = True
            if self.caught:
                raise Interrupted
            yield
        finally:
            self._interrupts = False


@contextlib.contextmanager
def catching_signals() -> Iterator[Signals]:
    """SIGHUP stays ignored under nohup."""
    signals, before = Signals(), {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
                before[number] = signal.signal(number, signals.handle)
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

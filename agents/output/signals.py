"""Catching the signals that ask a program to stop, so that it can save its work first."""

import contextlib
import signal
import threading
from collections.abc import Iterator


class Interrupted(KeyboardInterrupt):
    """A signal asked the program to stop. It is a kind of Ctrl-C, so workers are stopped and work is saved."""


class Signals:
    """Remembers a signal until the program is ready to stop. Only inside `interrupting` does a signal raise an error.

    Attributes:
        caught: The number of the first signal that came, or None if none has.
    """

    def __init__(self) -> None:
        self.caught: int | None = None
        self._interrupts = False

    def handle(self, number: int, _frame: object) -> None:
        """The handler that is given to `signal.signal`."""
        if self.caught is None:
            self.caught = number
        if self._interrupts:
            raise Interrupted

    @contextlib.contextmanager
    def interrupting(self) -> Iterator[None]:
        """Raise `Interrupted` if a signal has come or comes in the block. Use it for work that may be dropped."""
        try:
            self._interrupts = True
            if self.caught:
                raise Interrupted
            yield
        finally:
            self._interrupts = False


@contextlib.contextmanager
def catching_signals() -> Iterator[Signals]:
    """Give a `Signals` that handles SIGINT, SIGTERM and SIGHUP during the block."""
    signals = Signals()
    earlier_handlers = {}
    for number in _signals_to_catch():
        earlier_handlers[number] = signal.signal(number, signals.handle)
    try:
        yield signals
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def delaying_signals() -> Iterator[Signals]:
    """Like `catching_signals`, but a signal that came during the block takes effect once the block has ended."""
    signals = Signals()
    try:
        with catching_signals() as signals:
            yield signals
    finally:
        if signals.caught is not None:
            _deliver(signals.caught)


def _deliver(number: int) -> None:
    """Call the program's handler of a signal. Without a handler, end the program."""
    if callable(signal.getsignal(number)):
        signal.raise_signal(number)
    elif number == signal.SIGINT:
        raise KeyboardInterrupt
    else:
        # The system's own way to end a process would skip its `finally` blocks, and lose what it has printed.
        raise SystemExit(128 + number)  # A shell reports this status for a program that a signal stopped.


def _signals_to_catch() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():  # No other thread may set a handler.
        return []
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Windows has no SIGHUP, and under nohup it must stay ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers

"""The signals that ask a program to stop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def handling_stop_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Have `handle` called with a signal's number. SIGHUP stays ignored under nohup."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
                before[number] = signal.signal(number, lambda caught, _: handle(caught))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

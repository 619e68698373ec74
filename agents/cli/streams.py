"""What a command runs in: signals that unwind it, outputs that may close under it, and notes as plain lines."""

import contextlib
import errno
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from twod_env.checks import Note
from twod_env.render import printable

from ..output.signals import handling_stop_signals


class Signalled(KeyboardInterrupt):
    """SIGTERM or SIGHUP, raised as Ctrl-C is, so that workers are stopped and work is saved on the way out."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextlib.contextmanager
def unwinding_on_signals() -> Iterator[None]:
    def unwind(number: int) -> None:
        raise KeyboardInterrupt if number == signal.SIGINT else Signalled(number)

    with handling_stop_signals(unwind):
        yield


class ForgivingOutput:
    """A stream that goes on in silence once its reader or its terminal is gone, so that the work is still saved."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.was_closed = stream, False

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, call: Callable[..., object], *arguments: str) -> None:
        try:
            call(*arguments)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):  # The last is a closed pipe on Windows.
                raise
            self.was_closed = True
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def printing_notes() -> Iterator[None]:
    """Print each of our own warnings once, as a plain line beside the results that it is about."""
    printed, show_others = set(), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        if not issubclass(category, Note):
            show_others(message, category, *rest)
        elif str(message) not in printed:
            printed.add(str(message))
            print(printable(f"Note: {message}."), flush=True)

    with warnings.catch_warnings(action="always", category=Note):
        warnings.showwarning = show  # type: ignore[assignment]
        yield

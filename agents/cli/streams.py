"""What a command prints to: outputs that may close under it, with each note as one plain line."""

import contextlib
import dataclasses
import errno
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from twod_env.notes import Note, warn
from twod_env.render import printable

from ..output.tables import ResultTable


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


def print_tables(tables: Iterable[ResultTable]) -> None:
    """With those of their notes that have not been printed yet."""
    for index, table in enumerate(tables):
        print("\n" * bool(index) + dataclasses.replace(table, notes=()).text())
        for note in table.notes:
            warn(note)


def print_findings(find: Callable[[], Any]) -> Any:
    """Whatever was found is printed, also if an error carries it."""
    try:
        found = find()
    except BaseException as error:
        print_tables(error.findings.tables() if hasattr(error, "findings") else [])
        raise
    print_tables(found.tables())
    return found

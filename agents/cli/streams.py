"""How commands print: to outputs that may close under them, and with each note as one plain line."""

import contextlib
import dataclasses
import errno
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TextIO, TypeVar

from twod_env.notes import Note, warn
from twod_env.render import printable

from ..output.tables import ResultTable

# A closed pipe, a closed terminal, and a closed pipe on Windows.
_READER_IS_GONE = (errno.EPIPE, errno.EIO, errno.EINVAL)


class ForgivingOutput:
    """A stream that goes on in silence once its reader or its terminal is gone, so that the work is still saved."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.was_closed = False

    def write(self, text: str) -> int:
        with self._forgiving():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiving():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _READER_IS_GONE:
                raise
            self.was_closed = True
            # Python flushes the real stream once more at exit, and that must not fail either.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())


@contextlib.contextmanager
def printing_notes() -> Iterator[None]:
    """Print each of our own warnings once, as a plain line beside the results that it is about."""
    printed: set[str] = set()
    show_other_warning = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *details: Any) -> None:
        if not issubclass(category, Note):
            show_other_warning(message, category, *details)
        elif str(message) not in printed:
            printed.add(str(message))
            print(printable(f"Note: {message}."), flush=True)

    with warnings.catch_warnings(action="always", category=Note):
        warnings.showwarning = show_warning  # type: ignore[assignment]
        yield


def print_tables(tables: Iterable[ResultTable]) -> None:
    """Print tables with a blank line between them. Their notes go out as warnings, so that none is printed twice."""
    for index, table in enumerate(tables):
        if index > 0:
            print()
        without_notes = dataclasses.replace(table, notes=())
        print(without_notes.text())
        for note in table.notes:
            warn(note)


class HasTables(Protocol):
    """The findings of a study or of a benchmark."""

    def tables(self) -> Iterable[ResultTable]: ...


FindingsT = TypeVar("FindingsT", bound=HasTables)


def print_findings(work: Callable[[], FindingsT]) -> FindingsT:
    """Do the work, print the tables of its findings, and return the findings.

    Work that fails or is interrupted puts what it has finished on its exception, as `findings`. That is printed too.
    """
    try:
        findings = work()
    except BaseException as error:
        if hasattr(error, "findings"):
            print_tables(error.findings.tables())
        raise
    print_tables(findings.tables())
    return findings

"""Notes: warnings about a result, which the result also keeps."""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator

_collectors = contextvars.ContextVar[tuple[list[str], ...]]("collectors", default=())


class Note(UserWarning):
    """Something that a user should know about a result. The commands print it as one line."""


def warn(message: str) -> None:
    for notes in _collectors.get():
        if message not in notes:
            notes.append(message)
    warnings.warn(message, Note, stacklevel=2)


@contextlib.contextmanager
def collecting_notes(notes: list[str]) -> Iterator[None]:
    """Add every note that is given inside to `notes`, so that a result can keep what the terminal shows."""
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield
    finally:
        _collectors.reset(token)


@contextlib.contextmanager
def note_if_it_fails(what: str) -> Iterator[None]:
    """For work on the side, whose failure must not end the main work."""
    try:
        yield
    except Exception as error:
        warn(f"could not make {what}: {type(error).__name__}: {' '.join(str(error).split())[:200]}")

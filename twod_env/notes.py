"""Notes: warnings about a result, which the result also keeps."""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator

# The lists of all the `collecting_notes` blocks that are open.
_collectors = contextvars.ContextVar[tuple[list[str], ...]]("collectors", default=())


class Note(UserWarning):
    """Something that a user should know about a result. The commands print it as one line."""


def warn(message: str) -> None:
    """Give a `Note` as a warning, and add its message to every list that is collecting notes."""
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
    """Turn an exception inside into a note, so that a side product such as a plot cannot end the main work."""
    try:
        yield
    except Exception as error:
        one_line = " ".join(str(error).split())
        warn(f"could not make {what}: {type(error).__name__}: {one_line[:200]}")

"""Notes: warnings about a result, which the result also keeps."""

import contextlib
import contextvars
import warnings
from collections.abc import Iterator
from typing import Any

# The lists of all the `collecting_notes` blocks that are open.
_collectors = contextvars.ContextVar[tuple[list[str], ...]]("collectors", default=())


class Note(UserWarning):
    """Something that a user should know about a result. It is printed as one line, which starts with "Note:".

    A `Note` is a warning, so `warnings.filterwarnings("ignore", category=Note)` silences it.
    """


def warn(message: str) -> None:
    """Give a `Note` as a warning, and add its message to every list that is collecting notes."""
    for notes in _collectors.get():
        if message not in notes:
            notes.append(message)
    with formatting_notes_plainly():
        warnings.warn(message, Note, stacklevel=2)


@contextlib.contextmanager
def formatting_notes_plainly() -> Iterator[None]:
    """Inside, Python prints a `Note` without the file and the line of source that gave it."""
    format_other_warning = warnings.formatwarning

    def format_warning(message: Warning | str, category: type[Warning], *details: Any, **named_details: Any) -> str:
        if issubclass(category, Note):
            return f"Note: {message}.\n"
        return format_other_warning(message, category, *details, **named_details)

    warnings.formatwarning = format_warning
    try:
        yield
    finally:
        warnings.formatwarning = format_other_warning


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

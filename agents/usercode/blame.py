"""Turning an error in a user's code into one line that says where it happened."""

import contextlib
import importlib
import inspect
import os
import site
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import twod_env
from twod_env import InputError

# The folders of the standard library and of installed packages.
LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# How the file names start in frames that only lead to the user's code: our own, and Python's import machinery.
_PLUMBING_PREFIXES = (
    f"{Path(__file__).parents[1]}{os.sep}",
    f"{Path(twod_env.__file__).parent}{os.sep}",
    f"{Path(importlib.__file__).parent}{os.sep}",
    contextlib.__file__,
    "<frozen",
)


class AgentError(InputError):
    """A user's code failed, or gave a bad answer."""


@contextlib.contextmanager
def blaming(what: str, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn any error inside into an `AgentError`, such as "the agent a failed at mine.py:12: KeyError: 'x'".

    Args:
        what: The start of the message, such as "the agent a failed".
        passing: The types of error that are let through unchanged.
    """
    try:
        yield
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except passing:
        raise
    except BaseException as error:  # SystemExit too, or an agent could end a command as if all were well.
        raise AgentError(f"{what}{_location_of(error)}: {type(error).__name__}: {error}") from error


def _location_of(error: BaseException) -> str:
    """The innermost line of the user's own files that the error passed through, as " at file.py:12", or else ""."""
    all_frames = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in all_frames if not frame.filename.startswith(_PLUMBING_PREFIXES)]
    if not frames:
        return ""
    user_frames = [frame for frame in frames if not frame.filename.startswith(LIBRARY_FOLDERS)]
    # If every frame is a library's, the user's code is installed, and the outermost frame is where we called it.
    blamed = user_frames[-1] if user_frames else frames[0]
    return f" at {Path(blamed.filename).name}:{blamed.lineno}"


def source_location(function: Any) -> str:
    """Where a user's function begins, as " at file.py:12". It is "" for a function that is ours or has no source."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or code.co_filename.startswith(_PLUMBING_PREFIXES):
        return ""
    return f" at {Path(code.co_filename).name}:{code.co_firstlineno}"

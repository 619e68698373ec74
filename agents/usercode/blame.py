"""Errors in users' code, each as one line that says where it was."""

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

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
# The starts of the paths of frames that are not a user's: ours, and Python's own plumbing.
_FOLDERS = (Path(__file__).parents[1], Path(twod_env.__file__).parent, Path(importlib.__file__).parent)
_OURS = (*(f"{folder}{os.sep}" for folder in _FOLDERS), contextlib.__file__, "<frozen")


class AgentError(InputError):
    """A user's code failed, or gave a bad answer."""


@contextlib.contextmanager
def blaming(what: str, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Errors of the kinds in `passing` go on as they are."""
    try:
        yield
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except passing:
        raise
    except BaseException as error:  # SystemExit too, or an agent could end a command as if all were well.
        frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(_OURS)]
        theirs = [f for f in frames if not f.filename.startswith(LIBRARIES)][-1:] or frames[:1]
        place = f" at {Path(theirs[0].filename).name}:{theirs[0].lineno}" if theirs else ""
        raise AgentError(f"{what}{place}: {type(error).__name__}: {error}") from error


def source_location(function: Any) -> str:
    """Where a user's function begins, as " at file.py:12". Nothing if it is ours, or has no source."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or code.co_filename.startswith(_OURS):
        return ""
    return f" at {Path(code.co_filename).name}:{code.co_firstlineno}"

"""The decorators that compile the game, and the folders in which Numba keeps the machine code.

Numba's cache watches a kernel's own file alone, and misses a change to a callee or a constant in another. So each
state of the compiled sources gets a folder of its own, named by their digest. The compiled sources are all of `core`
and every file that uses these decorators, and compiled code may take constants from no other file.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

IS_COMPILED = not numba.config.DISABLE_JIT
_CORE = Path(__file__).parent
_DECORATOR = re.compile(rb"\n *@(kernel|batch_kernel|inlined|subroutine)\b")
_KEPT_FOLDERS = 8  # for each package, so that a few branches or installations can take turns


def inlined(function: F) -> F:
    """Compile a function into the kernels that call it. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(forceinline=True, error_model="numpy")(function))


def subroutine(function: F) -> F:
    """Like `inlined`, for a large function with several callers, whose copies would slow the compiler."""
    return cast(F, register_jitable(error_model="numpy")(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls. It checks nothing: validate before calling it."""
    return _compile(function, nogil=False)


def batch_kernel(function: F) -> F:
    """A kernel that runs long enough to be worth releasing the interpreter lock."""
    return _compile(function, nogil=True)


@intrinsic
def pointer_to(_context: Any, address: Any) -> Any:
    """An address in the form that `numba.carray` takes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())

    return numba.types.voidptr(address), generate


@inlined
def borrowed(array: Any) -> Any:
    """A view of a C-contiguous array that the caller holds. Numba counts no references to it, so it is free to pass."""
    return numba.carray(pointer_to(array.ctypes.data), array.shape, array.dtype) if IS_COMPILED else array


def _compile(function: F, nogil: bool) -> F:
    folder = _cache_folder(function.__module__.partition(".")[0])
    # Numba reads this setting as it decorates, so other libraries' code keeps its own folder.
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        return cast(F, numba.njit(nogil=nogil, error_model="numpy", cache=folder is not None)(function))
    finally:
        numba.config.CACHE_DIR = usual


def compiled_sources(package: str) -> list[Path]:
    files = sorted(file for folder in sys.modules[package].__path__ for file in Path(folder).rglob("[!.]*.py"))
    return [file for file in files if file.parent == _CORE or _DECORATOR.search(file.read_bytes())]


@functools.cache
def _digest(package: str) -> str:
    """Of all that the package's machine code depends on, and that Numba does not look at."""
    settings = (np.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT))
    beneath = repr(settings) if package == "twod_env" else _digest("twod_env")
    sources = b"".join(file.read_bytes() for file in compiled_sources(package))
    return hashlib.sha256(beneath.encode() + sources).hexdigest()[:16]


@functools.cache
def _cache_folder(package: str) -> Path | None:
    """The first place that can be written, or None to compile in memory.

    It has the package's name too, since machine code imports its module by name and one folder can go by two.
    """
    if not IS_COMPILED or not hasattr(sys.modules.get(package), "__path__") or not _CORE.is_dir():
        return None  # There is nothing to keep, or no folder of sources to digest.
    beside_the_source = Path(sys.modules[package].__path__[0], "__pycache__")
    at_home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's can raise)
    for place in filter(None, (numba.config.CACHE_DIR, beside_the_source, at_home)):
        folder = Path(place, "twod-kernels", package, _digest(package)).absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.NamedTemporaryFile(dir=folder).close()
        except OSError:
            continue
        with contextlib.suppress(OSError):  # Another process may be clearing up too.
            for old in sorted(folder.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_FOLDERS]:
                shutil.rmtree(old)
        return folder
    return None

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
    """Turn an integer address into the pointer that `numba.carray` takes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())

    return numba.types.voidptr(address), generate


@inlined
def borrowed(array: Any) -> Any:
    """A view of a C-contiguous array that the caller holds. Numba counts no references to it, so it is free to pass."""
    return numba.carray(pointer_to(array.ctypes.data), array.shape, array.dtype) if IS_COMPILED else array


def _compile(function: F, nogil: bool) -> F:
    package = function.__module__.partition(".")[0]
    folder = _cache_folder(package)
    # Numba reads this setting as it decorates, so other libraries' code keeps its own folder.
    previous_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = "" if folder is None else str(folder)
    try:
        return cast(F, numba.njit(nogil=nogil, error_model="numpy", cache=folder is not None)(function))
    finally:
        numba.config.CACHE_DIR = previous_setting


def compiled_sources(package: str) -> list[Path]:
    """The files of a package that its machine code may depend on: all of `core`, and any file with a kernel."""
    files = sorted(file for folder in sys.modules[package].__path__ for file in Path(folder).rglob("[!.]*.py"))
    return [file for file in files if file.parent == _CORE or _DECORATOR.search(file.read_bytes())]


@functools.cache
def _digest(package: str) -> str:
    """A digest of all that the package's machine code depends on and that Numba's cache does not look at."""
    if package == "twod_env":
        settings = (np.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT))
        dependencies = repr(settings)
    else:
        dependencies = _digest("twod_env")
    sources = b"".join(file.read_bytes() for file in compiled_sources(package))
    return hashlib.sha256(dependencies.encode() + sources).hexdigest()[:16]


@functools.cache
def _cache_folder(package: str) -> Path | None:
    """The folder for the package's machine code, or None to compile in memory because no folder can be written.

    The path holds the package's name, because machine code imports its module by name, and the same sources can be
    imported under two names.
    """
    is_package = hasattr(sys.modules.get(package), "__path__")
    if not IS_COMPILED or not is_package or not _CORE.is_dir():
        return None  # There is nothing to keep, or no folder of sources to digest.
    for root in _cache_roots(package):
        folder = Path(root, "twod-kernels", package, _digest(package)).absolute()
        if _make_writable_folder(folder):
            _remove_old_folders(folder.parent)
            return folder
    return None


def _cache_roots(package: str) -> list[Path]:
    """Where the cache may go, best first: the folder that the user chose, beside the source, or the user's cache."""
    beside_the_source = Path(sys.modules[package].__path__[0], "__pycache__")
    at_home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's can raise)
    roots = [beside_the_source, Path(at_home)]
    if numba.config.CACHE_DIR:
        roots.insert(0, Path(numba.config.CACHE_DIR))
    return roots


def _make_writable_folder(folder: Path) -> bool:
    """Make the folder if it is missing, and return whether a file can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.NamedTemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _remove_old_folders(parent: Path) -> None:
    with contextlib.suppress(OSError):  # Another process may be clearing up too.
        oldest_first = sorted(parent.iterdir(), key=os.path.getmtime)
        for folder in oldest_first[:-_KEPT_FOLDERS]:
            shutil.rmtree(folder)

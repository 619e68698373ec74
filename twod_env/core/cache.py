"""The compile cache: the files in which kernels keep their machine code from one process to the next.

It takes the place of Numba's own cache, which trusts a damaged file, raises on a full disk, and misses a change to a
callee or a constant in another file. Here each state of the compiled sources gets a folder of its own, named by their
digest. The compiled sources are all of `core` and every file that uses the decorators of compiler.py, and compiled
code may take constants from no other file.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

from .notice import announce_compiling

_CORE = Path(__file__).parent
_DECORATOR = re.compile(rb"\n *@(kernel|batch_kernel|inlined|subroutine)\b")
_KEPT_FOLDERS = 8  # for each package, so that a few branches or installations can take turns
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(caching.NullCache):
    """The machine code of one kernel, with a file for each signature and processor. Numba calls the methods.

    A file that is missing or damaged is compiled again, and code that cannot be written stays in memory.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._folder = _cache_folder(function.__module__.partition(".")[0])
        # The file may have been edited since the folder was named, if its module was imported late.
        self._source_digest = "" if self._folder is None else _file_digest(Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        """The kernel as it was compiled for these argument types, or None if Numba must compile it."""
        context.refresh()
        payload = None
        if self._folder is not None:
            payload = _read_if_intact(self._folder / self._file_name(signature, context))
        if payload is None:
            announce_compiling(_cache_folder("twod_env"))
            return None
        return CompileResult._rebuild(context, *pickle.loads(payload))  # noqa: SLF001

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        # Code with dynamic globals holds addresses, which mean nothing to another process.
        if self._folder is None or compiled.library.has_dynamic_globals:
            return
        file = self._folder / self._file_name(signature, compiled.target_context)
        with contextlib.suppress(OSError):
            _write_with_checksum(file, serialize.dumps(compiled._reduce()))  # noqa: SLF001

    def _file_name(self, signature: Any, context: Any) -> str:
        processor = context.codegen().magic_tuple()
        key = repr((self._source_digest, [str(argument) for argument in signature], processor))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


def _read_if_intact(file: Path) -> bytes | None:
    """What `_write_with_checksum` wrote, or None. Damaged machine code would crash, or give wrong numbers."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    checksum = content[:_CHECKSUM_BYTES]
    payload = content[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def _write_with_checksum(file: Path, payload: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)  # The user may have cleared the cache meanwhile.
    unfinished = file.with_name(f"{uuid.uuid4().hex}.tmp")
    try:
        unfinished.write_bytes(hashlib.sha256(payload).digest() + payload)
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)


def _file_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def compiled_sources(package: str) -> list[Path]:
    """The files of a package that its machine code may depend on: all of `core`, and any file with a kernel."""
    files = sorted(file for folder in sys.modules[package].__path__ for file in Path(folder).rglob("[!.]*.py"))
    return [file for file in files if file.parent == _CORE or _DECORATOR.search(file.read_bytes())]


@functools.cache
def _digest(package: str) -> str:
    """A digest of all that the package's machine code depends on, apart from the processor."""
    if package == "twod_env":
        versions = (sys.implementation.cache_tag, np.__version__, numba.__version__)
        settings = (numba.config.BOUNDSCHECK, int(numba.config.OPT))
        dependencies = repr((versions, settings))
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
    if not is_package or not _CORE.is_dir():
        return None  # There is no folder of sources to digest.
    for root in _cache_roots(package):
        folder = Path(root, "twod-kernels", package, _digest(package)).absolute()
        if _make_writable_folder(folder):
            _remove_old_folders(folder.parent)
            return folder
    return None


def _cache_roots(package: str) -> list[Path]:
    """Where the cache may go, best first: the folder that the user chose, inside a checkout, or the user's cache."""
    roots = []
    if numba.config.CACHE_DIR:
        roots.append(Path(numba.config.CACHE_DIR))
    package_folder = Path(sys.modules[package].__path__[0])
    # pip does not remove files that it did not install. Their folder would stay, and hide a later editable install.
    is_installed = any(package_folder.parent.glob("*.dist-info"))
    if not is_installed:
        roots.append(package_folder / "__pycache__")
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (Path's can raise)
    if not user_cache.startswith("~"):  # The user has no home otherwise.
        roots.append(Path(user_cache))
    return roots


def _make_writable_folder(folder: Path) -> bool:
    """Make the folder if it is missing, and return whether a file can be made in it."""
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

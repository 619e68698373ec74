"""Checking the paths that users give, and writing files atomically."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path

from ..checks import InputError, brief

PathLike = str | os.PathLike[str]
MAX_READ_BYTES = 20_000_000  # the most that is read of a JSON file, or of any file to learn its kind


def user_path(path: PathLike) -> Path:
    """A path that a user gave, with `~` expanded."""
    if "\0" in os.fspath(path):
        raise InputError(f"{brief(path)} is no path: it holds a NUL character")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on an unknown ~name)


def check_writable(path: PathLike, is_same_kind: Callable[[bytes], bool] | None = None) -> Path:
    """Refuse a file that cannot be written, so that callers learn of it before long work. Return its full path.

    With `is_same_kind`, an existing file may be replaced only if that function accepts the file's first bytes.
    """
    target = user_path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
    _check_parent(path, target)
    if is_same_kind is not None and target.exists() and target.stat().st_size:
        with target.open("rb") as file:
            if not is_same_kind(file.read(MAX_READ_BYTES)):
                raise InputError(f"writing {path} would overwrite a file of another kind. Choose another file")
    return target


def check_new_folder(path: PathLike) -> Path:
    """Refuse a path unless it is an empty folder or a folder can be made there. Return its full path."""
    target = user_path(path).resolve()
    is_empty_folder = target.is_dir() and not any(target.iterdir())
    if target.exists() and not is_empty_folder:
        raise InputError(f"{path} already exists and is not an empty folder. Choose another")
    _check_parent(path, target)
    return target


def _check_parent(path: PathLike, target: Path) -> None:
    """Refuse `target` unless the nearest folder above it that exists can be written. The error names `path`."""
    parent = next(folder for folder in target.parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise InputError(f"cannot write {path}: {parent} is not a writable folder")


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to. It replaces `path` if the block succeeds, and is removed if the block fails."""
    target = check_writable(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.errno is None or error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error  # A full disk names no file.
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write a file atomically, and make its folder if that is missing. Text is written as UTF-8."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)

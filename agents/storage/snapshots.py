"""Reading a user's files either as they are now, or as they were when a command first read them.

A command that runs many jobs gives each of its inputs a `Snapshot`, so that an edit which is saved meanwhile reaches
none of the jobs. The contents are kept in memory and travel with the jobs. So every file keeps its own path, and there
is no folder of copies to clean up.
"""

import contextlib
import contextvars
import dataclasses
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from twod_env import InputError
from twod_env.records import parse_json, read_json

# The most that one command holds of files other than Python sources. Of any further file it keeps only the stamp.
MAX_HELD_BYTES = 256_000_000


class Files:
    """Reads files as they are on disk at that moment."""

    def is_file(self, path: Path) -> bool:
        return path.is_file()

    def files_in(self, folder: Path) -> list[Path]:
        """The files that are directly in a folder, in order. There are none if the path is no folder."""
        return sorted(path for path in folder.glob("*") if path.is_file())

    def size(self, path: Path) -> int:
        return path.stat().st_size

    def open(self, path: Path) -> BinaryIO:
        return path.open("rb")

    def read(self, path: Path) -> bytes:
        with self.open(path) as file:
            return file.read()

    def read_json(self, path: Path) -> Any:
        return read_json(path)


LIVE_FILES = Files()


class _Stamp(NamedTuple):
    """What changes whenever a file is written."""

    size: int
    modified_ns: int


def _stamp_of(path: Path) -> _Stamp | None:
    """The stamp of a file, or None if there is no such file."""
    if not path.is_file():
        return None
    status = path.stat()
    return _Stamp(status.st_size, status.st_mtime_ns)


class _FrozenFile(NamedTuple):
    """A file as it was first seen. Its `stamp` is None if it was missing, and its `content` if it is not held."""

    stamp: _Stamp | None
    content: bytes | None


@dataclasses.dataclass
class _Store:
    """The files that one command has seen, by their absolute paths."""

    files: dict[Path, _FrozenFile] = dataclasses.field(default_factory=dict)
    held_bytes: int = 0

    def frozen(self, path: Path) -> _FrozenFile:
        if path not in self.files:
            self.files[path] = self._freeze(path)
        return self.files[path]

    def _freeze(self, path: Path) -> _FrozenFile:
        stamp = _stamp_of(path)
        if stamp is None:
            return _FrozenFile(None, None)
        if not _is_source(path) and self.held_bytes + stamp.size > MAX_HELD_BYTES:
            return _FrozenFile(stamp, None)
        try:
            content = path.read_bytes()
        except OSError:  # Whoever needs the file gets this error from `open`.
            return _FrozenFile(stamp, None)
        self.held_bytes += len(content)
        return _FrozenFile(stamp, content)


def _is_source(path: Path) -> bool:
    return path.suffix == ".py"


class Snapshot(Files):
    """Reads each file from the disk once, when it is first asked about, and gives that same version ever after.

    A file that is too large to hold is read from the disk each time, and is refused once it has changed.
    """

    def __init__(self) -> None:
        self._store = _Store()
        self._paths_seen: set[Path] = set()
        self._listings: dict[Path, list[Path]] = {}

    def part(self) -> "Snapshot":
        """A snapshot for one input, which sees the same version of every file as this snapshot does.

        When it is sent to a worker, it takes along only the files that it was asked about, and all Python sources.
        """
        part = Snapshot()
        part._store = self._store
        return part

    def keep(self, path: Path) -> None:
        """Take the file's present version now, unless an earlier one has been taken."""
        self._frozen(path)

    def has_changed(self, path: Path) -> bool:
        """Whether the file on disk is no longer the one in the snapshot."""
        return self._frozen(path).stamp != _stamp_of(path)

    def is_file(self, path: Path) -> bool:
        return self._frozen(path).stamp is not None

    def files_in(self, folder: Path) -> list[Path]:
        if folder not in self._listings:
            self._listings[folder] = [path for path in super().files_in(folder) if self.is_file(path)]
        return self._listings[folder]

    def size(self, path: Path) -> int:
        stamp = self._frozen(path).stamp
        return super().size(path) if stamp is None else stamp.size

    def open(self, path: Path) -> BinaryIO:
        content = self._frozen(path).content
        if content is not None:
            return io.BytesIO(content)
        if self.has_changed(path):
            raise InputError(f"{path.name} has changed since this command began. Run the command again")
        return super().open(path)

    def read_json(self, path: Path) -> Any:
        return parse_json(self.read(path), str(path))

    def _frozen(self, path: Path) -> _FrozenFile:
        path = path.absolute()
        frozen = self._store.frozen(path)
        self._paths_seen.add(path)
        return frozen

    def __getstate__(self) -> dict[str, Any]:
        all_files = self._store.files.copy()  # Another thread may be adding to them.
        files = {path: file for path, file in all_files.items() if path in self._paths_seen or _is_source(path)}
        store = _Store(files, self._store.held_bytes)
        return {"_store": store, "_paths_seen": set(files), "_listings": self._listings.copy()}


_files_in_use = contextvars.ContextVar("files_in_use", default=LIVE_FILES)


@contextlib.contextmanager
def reading_from(files: Files) -> Iterator[None]:
    """Inside this context, a checkpoint, its run.json and the code of its network are all read from `files`."""
    token = _files_in_use.set(files)
    try:
        yield
    finally:
        _files_in_use.reset(token)


def files_in_use() -> Files:
    """The files of the innermost `reading_from`, or else those on disk."""
    return _files_in_use.get()

"""Making `import` take a user's modules from a snapshot, and not from the disk."""

import contextlib
import importlib.abc
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from ..storage.snapshots import Files, Snapshot
from .blame import LIBRARY_FOLDERS

OUR_PACKAGES = ("twod_env", __name__.partition(".")[0])


@contextlib.contextmanager
def importing_from(files: Files) -> Iterator[None]:
    """Inside this context, the source of any module that is neither a library's nor ours is read from `files`."""
    if not isinstance(files, Snapshot):
        yield
        return
    finder = _SnapshotFinder(files)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)  # Built-in modules still come first.
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class _SnapshotFinder(importlib.abc.MetaPathFinder):
    """Finds a module where Python does, or else where the snapshot has it, since its file may have been deleted."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] in OUR_PACKAGES:
            return None
        on_disk = PathFinder.find_spec(name, path)
        if on_disk is None or on_disk.origin is None:  # A folder that has lost its __init__.py has no origin.
            candidates = _possible_sources(name, sys.path if path is None else path)
        elif isinstance(on_disk.loader, SourceFileLoader):
            candidates = [Path(on_disk.origin)]
        else:
            return None
        for file in candidates:
            if not str(file).startswith(LIBRARY_FOLDERS) and self._snapshot.is_file(file):
                loader = _SnapshotLoader(name, file, self._snapshot)
                return importlib.util.spec_from_file_location(name, file, loader=loader)
        return None


def _possible_sources(module_name: str, folders: Sequence[str]) -> list[Path]:
    name = module_name.rpartition(".")[2]
    sources = []
    for folder in folders:
        sources += [Path(folder, name, "__init__.py"), Path(folder, f"{name}.py")]
    return sources


class _SnapshotLoader(SourceFileLoader):
    """Compiles a module from the snapshot. The module's `__file__` is the user's own file, and no bytecode is used."""

    def __init__(self, name: str, file: Path, snapshot: Snapshot) -> None:
        super().__init__(name, str(file))
        self._snapshot = snapshot

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self._snapshot.read(Path(self.path)), self.path)
